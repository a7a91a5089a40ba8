import { addressOf } from "../common/address.js";
import { h, spelledOut } from "../common/dom.js";
import { counted, specOf } from "../common/format.js";
import { badge, placeholder, remark } from "../common/widgets.js";
import { ask } from "./api.js";
import { form, packageLink, sheet, table, timeOf } from "./parts.js";

/** @import { Decision } from "../common/types.js" */
/** @import { Visit } from "./parts.js" */

const DECISIONS_A_PAGE = 100;

/** @param {Decision} decision */
function effectOf({ rule, detail }) {
  return (rule === "script-network" && ` ${detail}`.match(/ (skip$|fetch .*)/)?.[0]) || "";
}

/**
 * @param {Visit} visit
 * @param {Decision} decision
 */
function decisionRow({ identity, finish }, decision) {
  const { id, rule, outcome, by, reason, decided_at, expires_at } = decision;
  const hasEnded = expires_at !== null && Date.parse(expires_at) <= Date.now();
  const what = `the decision on ${rule} for ${specOf(decision)}`;
  const revoke = async () => {
    if (!confirm(spelledOut(`Revoke ${what}?`))) return;
    await ask("/v1/reviews/revoke", { reviews: [id] });
    finish(`Revoked ${what}`);
  };
  const tone = outcome === "approved" ? "allow" : "deny";
  return [
    [packageLink(specOf(decision)), remark(rule, effectOf(decision))],
    badge(hasEnded ? `${outcome}, ended` : outcome, hasEnded ? "" : tone),
    [h("p", {}, reason), remark(by)],
    [timeOf(decided_at), expires_at && remark("until ", timeOf(expires_at))],
    identity.may_review && !hasEnded && form(revoke, h("button", { class: "button" }, "Revoke")),
  ];
}

/** @param {Visit} visit */
export async function decisionsView(visit) {
  /** @type {{decisions: Decision[]}} */
  const { decisions } = await ask("/v1/reviews/decisions");
  if (decisions.length === 0)
    return placeholder(
      "check",
      "Nothing has been decided",
      remark("Approvals and rejections are listed here."),
    );
  decisions.sort((a, b) => b.decided_at.localeCompare(a.decided_at));
  const start = Math.max(Number(visit.query.get("start")) || 0, 0);
  const end = start + DECISIONS_A_PAGE;
  return sheet(
    "Decisions",
    `${counted(decisions.length, "decision")}, latest first`,
    table(
      ["Package", "Outcome", "Reason", "Decided", ""],
      decisions.slice(start, end).map((decision) => decisionRow(visit, decision)),
    ),
    end < decisions.length &&
      h("a", { href: addressOf("decisions", "", { start: String(end) }) }, "Older decisions"),
  );
}

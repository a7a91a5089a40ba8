import { addressOf } from "../common/address.js";
import { fill, h } from "../common/dom.js";
import { counted, shortDigest } from "../common/format.js";
import { badge, codeBlock, remark } from "../common/widgets.js";
import { ask, route } from "./api.js";
import { sheet, table, timeOf } from "./parts.js";

/** @import { LogEntry } from "../common/types.js" */
/** @import { Visit } from "./parts.js" */

const EVENT_KINDS = {
  "": "All",
  decision: "Decisions",
  revocation: "Revocations",
  verdict: "Verdicts",
  token: "Tokens",
};

/**
 * @param {LogEntry["event"]} event
 * @returns {[outcome: string, about: string]}
 */
function outlineOf(event) {
  /** @param {string} key */
  const text = (key) => (typeof event[key] === "string" ? event[key] : "");
  switch (event["event"]) {
    case "verdict": {
      const lines = Array.isArray(event["packages"]) ? event["packages"] : [];
      const packages = lines.length === 1 ? lines[0] : counted(lines.length, "package");
      return [text("verdict"), `${text("command")} ${shortDigest(text("image")) || packages}`];
    }
    case "token":
      return [
        event["revoked_at"] ? "revoked" : "created",
        `token ${text("name")} (${text("role")})`,
      ];
    case "decision":
      return [
        text("outcome"),
        `${text("ecosystem")}:${text("name")} ${text("rule")}: ${text("reason")}`,
      ];
    case "download":
      return ["fetched", `${text("url")} for ${text("package")}`];
    case "revocation":
      return ["revoked", `${text("ecosystem")}:${text("name")} ${text("rule")}`];
    default:
      return [text("event"), shortDigest(text("image")) || "details"];
  }
}

/** @param {LogEntry} entry */
function logRow({ number, at, hash, event }) {
  const [outcome, about] = outlineOf(event);
  const whole = h("div");
  const ontoggle = () => fill(whole, codeBlock(JSON.stringify({ ...event, hash }, null, 2)));
  const tone = { approved: "allow", rejected: "deny" }[outcome] ?? outcome;
  return [
    h("span", { class: "muted unbroken" }, number),
    timeOf(at),
    h("span", { class: "unbroken" }, String(event["user"] ?? "")),
    badge(outcome, tone),
    h("details", { ontoggle }, h("summary", {}, about), whole),
  ];
}

/** @param {Visit} visit */
export async function logView({ query }) {
  const [event, before] = [query.get("event") ?? "", query.get("before") ?? ""];
  /** @type {{entries: LogEntry[], next_before: number | null}} */
  const { entries, next_before } = await ask(route`/v1/log?event=${event}&before=${before}`);
  const kinds = Object.entries(EVENT_KINDS).map(([kind, label]) =>
    h(
      "a",
      {
        class: "chip",
        href: addressOf("log", "", { event: kind }),
        "aria-current": kind === event,
        "data-key": label,
      },
      label,
    ),
  );
  return sheet(
    "Audit log",
    "Every verdict and decision, latest first, in a chain of hashes",
    h("div", { class: "chips" }, kinds),
    entries.length > 0
      ? table(["No.", "Time", "Who", "Outcome", "What"], entries.map(logRow))
      : remark(next_before ? "No such entry in this stretch of the log." : "No such entry."),
    h(
      "p",
      { class: "links" },
      before && h("a", { href: addressOf("log", "", { event }) }, "Latest entries"),
      next_before &&
        h(
          "a",
          { href: addressOf("log", "", { event, before: String(next_before) }) },
          "Older entries",
        ),
    ),
  );
}

import { addressOf } from "../common/address.js";
import { h } from "../common/dom.js";
import { counted, specOf } from "../common/format.js";
import { remark } from "../common/widgets.js";
import { ask, Problem } from "./api.js";
import { field, form, submitButton } from "./parts.js";

/** @import { Review } from "../common/types.js" */
/** @import { Visit } from "./parts.js" */

const TERMS = [
  ["", "Until revoked"],
  ["30d", "30 days"],
  ["90d", "90 days"],
  ["365d", "A year"],
];

/**
 * The finding offers it only where there is a package without the script.
 * @param {Review} review
 */
const maySkip = ({ rule, message }) => rule === "script-network" && message.includes("review skip");

/**
 * Decides by id, so that it covers what the reviewer saw and nothing that has joined the queue since.
 * @param {Visit} visit
 * @param {string} name
 * @param {Review[]} reviews
 */
export function rulingForm({ identity, finish }, name, reviews) {
  if (!identity.may_review)
    return remark(`Deciding takes the role reviewer, and this token has ${identity.role}.`);
  const boxes = reviews.map((review) => ({
    review,
    box: h("input", { type: "checkbox", checked: true }),
  }));
  // In a text area, Enter does not press "Approve".
  const reason = h("textarea", {
    name: "reason",
    rows: 2,
    required: true,
    placeholder: "What did you check?",
  });
  const term = h(
    "select",
    {},
    TERMS.map(([value, label]) => new Option(label, value)),
  );

  /** @param {string} choice */
  const decide = async (choice) => {
    const ticked = boxes.filter(({ box }) => box.checked).map(({ review }) => review);
    const ids = (choice === "skip" ? ticked.filter(maySkip) : ticked).map(({ id }) => id);
    if (ids.length === 0) throw new Problem("no finding is ticked", "tick those to decide on");
    const ruling = { reviews: ids, reason: reason.value.trim(), expires: term.value };
    await (choice === "pass"
      ? ask("/v1/reviews/approve", { ...ruling, downloads: false })
      : ask(`/v1/reviews/${choice}`, ruling));
    const news =
      choice === "skip"
        ? `Builds now skip the script of ${name}`
        : `${choice === "reject" ? "Rejected" : "Approved"} ${counted(ids.length, "finding")} of ${name}`;
    finish(news, addressOf("reviews", ids.length < reviews.length ? name : ""));
  };
  const fetches = reviews.some(({ detail }) => detail?.includes(" fetch "));
  const isOwn = reviews.some(({ requested_by }) => requested_by.includes(identity.name));
  return form(
    decide,
    boxes.length > 1 &&
      boxes.map(({ review, box }) =>
        h("label", { class: "tick" }, box, h("strong", {}, review.rule), specOf(review)),
      ),
    field("Reason", reason),
    isOwn && remark("What this token asked for, another reviewer has to approve."),
    h(
      "div",
      { class: "inline" },
      field("Lasts", term),
      h(
        "button",
        { class: "button primary", value: "approve" },
        fetches ? "Approve and fetch" : "Approve",
      ),
      fetches && h("button", { class: "button", value: "pass" }, "Fetch nothing"),
      reviews.some(maySkip) && h("button", { class: "button", value: "skip" }, "Skip the script"),
      h("button", { class: "button", value: "reject", "data-tone": "deny" }, "Reject"),
    ),
  );
}

/**
 * For a script that tried to reach the network: one download, rather than an approval.
 * @param {Visit} visit
 * @param {Review} review
 */
export function pinForm({ finish }, review) {
  const url = h("input", { type: "url", required: true });
  const sha256 = h("input", { required: true, pattern: "(sha256:)?[0-9a-f]{64}" });
  const reason = h("input", { required: true });
  const pin = async () => {
    await ask("/v1/reviews/pin", {
      review: review.id,
      url: url.value,
      sha256: sha256.value,
      reason: reason.value,
    });
    finish(`Pinned a download for ${specOf(review)}`, addressOf("reviews"));
  };
  return h(
    "details",
    {},
    h("summary", {}, "Pin one download for it"),
    form(
      pin,
      field("URL", url),
      field("SHA-256", sha256),
      field("Reason", reason),
      submitButton("Pin"),
    ),
  );
}

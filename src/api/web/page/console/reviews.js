import { addressOf } from "../common/address.js";
import { fill, h } from "../common/dom.js";
import { contentsSections, decisionNote, findingCard } from "../common/evidence.js";
import { counted, specOf } from "../common/format.js";
import {
  badge,
  button,
  caution,
  facts,
  icon,
  longList,
  placeholder,
  remark,
  section,
} from "../common/widgets.js";
import { ask, route } from "./api.js";
import { card, failureOf, timeOf } from "./parts.js";
import { pinForm, rulingForm } from "./ruling.js";

/** @import { PackageDetails, Review } from "../common/types.js" */
/** @import { Visit } from "./parts.js" */

/** Outlasts the view, which is made afresh for each package. */
let queueSearch = "";

/**
 * @param {Visit} visit
 * @param {Review} review
 */
function reviewCard(visit, review) {
  return findingCard(
    { rule: review.rule, verdict: "review", message: review.message, output: review.evidence },
    facts([
      ["Covers", review.version ? `version ${review.version}` : "every release of this name"],
      ["Archive", review.integrity && h("code", {}, review.integrity)],
      ["Needed by", review.via],
      ["Asked for by", review.requested_by.join(", ")],
      ["Waiting since", timeOf(review.first_seen)],
    ]),
    review.rule === "script-network" && visit.identity.may_review && pinForm(visit, review),
  );
}

/** @param {PackageDetails} details */
function backgroundOf({ releases, waiting, decisions }) {
  const inQuestion = releases.filter(({ version, integrity }) =>
    waiting.some((review) => review.version === version && review.integrity === integrity),
  );
  return [
    inQuestion.length === 0 &&
      card(
        caution(
          "A name is judged before anything is fetched, so there is no archive to show. Its releases are checked once the name is approved.",
        ),
      ),
    ...inQuestion.map((release) =>
      card(h("h2", {}, `Inside ${release.version}`), ...contentsSections(release)),
    ),
    decisions.length > 0 &&
      card(
        section(
          "Earlier decisions",
          decisions.map((each) => decisionNote(each, each.outcome)),
        ),
      ),
  ];
}

/**
 * @param {Visit} visit
 * @param {string} name
 * @param {Review[]} reviews
 */
async function caseOf(visit, name, reviews) {
  const background = await ask(route`/v1/packages/${name}`).then(backgroundOf, (error) => [
    failureOf(error),
  ]);
  return h(
    "div",
    { class: "sheet case" },
    h(
      "header",
      {},
      h("h1", {}, name),
      h("a", { href: addressOf("packages", name) }, "Images that hold it"),
    ),
    card(
      h("h2", {}, "Why it waits"),
      reviews.map((review) => reviewCard(visit, review)),
    ),
    background,
    card(h("h2", {}, "Decision"), rulingForm(visit, name, reviews)),
  );
}

/**
 * @param {Map<string, Review[]>} queue
 * @param {string} current
 */
function queueOf(queue, current) {
  /** @param {[string, Review[]]} entry */
  const rowOf = ([name, reviews]) =>
    h(
      "a",
      { class: "row", href: addressOf("reviews", name), "aria-current": name === current },
      h("strong", { class: "title" }, name),
      h(
        "span",
        { class: "badges" },
        [...new Set(reviews.map(({ rule }) => rule))].map((rule) => badge(rule, "review")),
      ),
    );
  const results = h("div", { class: "results" });
  const list = () => {
    queueSearch = search.value;
    const found = [...queue].filter(([name]) =>
      name.toLowerCase().includes(queueSearch.trim().toLowerCase()),
    );
    const enough = found.findIndex(([name]) => name === current) + 50;
    fill(
      results,
      remark(`${counted(found.length, "package")} waiting`),
      longList(found, rowOf, enough),
    );
  };
  const search = h("input", {
    type: "search",
    value: queueSearch,
    placeholder: "Search",
    "aria-label": "Search the queue",
    oninput: list,
  });
  list();
  requestAnimationFrame(() =>
    results.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }),
  );
  return h(
    "aside",
    { class: "finder", "aria-label": "Queue" },
    h("label", { class: "search" }, icon("search"), search),
    results,
  );
}

/** @param {Visit} visit Its item is a package's name, or the id of one of its reviews. */
export async function reviewsView(visit) {
  /** @type {{waiting: Review[]}} */
  const { waiting } = await ask("/v1/reviews");
  /** @type {Map<string, Review[]>} */
  const queue = new Map();
  let current = visit.item;
  for (const review of waiting) {
    const name = specOf({ ...review, version: null });
    if (!queue.get(name)?.push(review)) queue.set(name, [review]);
    if (!current || current === review.id) current = name;
  }
  visit.setWaiting(queue.size);
  if (queue.size === 0) {
    return placeholder(
      "check",
      "Nothing waits for review",
      remark("A package lands here when a vet or a build needs someone's decision."),
      button("Look again", () => visit.finish("")),
    );
  }
  const reviews = queue.get(current);
  const shown = reviews
    ? await caseOf(visit, current, reviews)
    : placeholder(
        "check",
        `${current} is not waiting`,
        h("a", { href: addressOf("decisions") }, "See what was decided"),
      );
  return h(
    "div",
    { class: "queue" },
    queueOf(queue, current),
    h("div", { class: "scrolling" }, shown),
  );
}

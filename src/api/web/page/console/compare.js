import { addressOf } from "../common/address.js";
import { h } from "../common/dom.js";
import { counted, humanTime, specOf } from "../common/format.js";
import { badge, caution, longList, placeholder, remark } from "../common/widgets.js";
import { ask, route } from "./api.js";
import { card, field, imageName, sheet } from "./parts.js";

/** @import { Children } from "../common/dom.js" */
/** @import { Diff, ImageSummary, Trait } from "../common/types.js" */
/** @import { Visit } from "./parts.js" */

/** @typedef {[label: string, tone: string, lines: Children[]]} Changes */

/**
 * @param {string} title
 * @param {Changes[]} groups
 */
function changesCard(title, ...groups) {
  const filled = groups.filter(([, , lines]) => lines.length > 0);
  const tally = filled.map(([label, , lines]) => `${lines.length} ${label}`).join(", ");
  return card(
    h("h2", {}, title, " ", h("span", { class: "muted" }, tally || "no change")),
    filled.map(([label, tone, lines]) =>
      longList(lines, (line) => [badge(label, tone), h("div", {}, line)], 15),
    ),
  );
}

/**
 * @param {Diff} diff
 * @param {string} from
 * @param {string} to
 */
function diffCards({ packages, people, scripts, binaries, findings, notes }, from, to) {
  /** @type {(image: string, id: string, label?: string) => Node} */
  const inGraph = (image, id, label = id) =>
    h("a", { href: addressOf("images", image, { why: id, package: id }) }, label);
  /** @type {(image: string, traits: Trait[]) => Children[]} */
  const traitsIn = (image, traits) =>
    traits.map((trait) => [inGraph(image, trait.package), h("p", {}, h("code", {}, trait.text))]);
  /** @type {(image: string, names: string[]) => Children[]} */
  const peopleIn = (image, names) =>
    names.map((person) =>
      h("a", { href: addressOf("images", image, { tab: "people", q: person }) }, person),
    );
  const changed = packages.changed.map((change) => [
    inGraph(to, specOf({ ...change, version: change.to[0] ?? null }), specOf(change)),
    ` ${change.from.join(", ")} → ${change.to.join(", ")}`,
  ]);
  const unread = packages.not_examined.length;
  return [
    ...notes.map(caution),
    unread > 0 &&
      caution(
        `The archives of ${counted(unread, "new release")} were not read, so more may have been gained.`,
      ),
    ...Object.entries({
      Findings: findings,
      "Install scripts": scripts,
      "Native binaries": binaries,
    }).map(([title, { gained, lost }]) =>
      changesCard(
        title,
        ["gained", "review", traitsIn(to, gained)],
        ["lost", "", traitsIn(from, lost)],
      ),
    ),
    changesCard(
      "People",
      ["gained", "review", peopleIn(to, people.gained)],
      ["lost", "", peopleIn(from, people.lost)],
    ),
    changesCard(
      "Packages",
      ["with other bytes", "deny", packages.rehashed.map((each) => inGraph(to, each.package))],
      ["added", "review", packages.added.map((id) => inGraph(to, id))],
      ["changed", "binary", changed],
      ["removed", "", packages.removed.map((id) => inGraph(from, id))],
    ),
  ];
}

/** @param {Visit} visit */
export async function compareView({ query }) {
  /** @type {{images: ImageSummary[]}} */
  const { images } = await ask("/v1/images");
  const digests = images.map(({ image }) => image);
  const to = query.get("to") ?? digests[0];
  // The one that was built before it, or else any other.
  const from =
    query.get("from") ??
    digests[digests.indexOf(to ?? "") + 1] ??
    digests.find((each) => each !== to);
  if (!from || !to)
    return placeholder("tide", "Nothing to compare", remark("It takes two images."));

  /** @type {Diff & {from: {digest: string}, to: {digest: string}}} */
  const diff = await ask(route`/v1/images/${from}/diff/${to}`);
  /** @param {"from" | "to"} side */
  const chooser = (side) => {
    const options = images.map((each) =>
      h(
        "option",
        { value: each.image, selected: each.image === diff[side].digest },
        `${imageName(each)} (${humanTime(each.built_at)})`,
      ),
    );
    /** @type {() => void} */
    const onchange = () =>
      location.assign(addressOf("compare", "", { from, to, [side]: select.value }));
    const select = h("select", { onchange, "data-key": side }, options);
    return select;
  };
  return sheet(
    "Compare",
    "What an image trusts that another did not",
    h("div", { class: "inline" }, field("From", chooser("from")), field("To", chooser("to"))),
    diffCards(diff, from, to),
  );
}

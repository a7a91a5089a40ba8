import { addressOf } from "../common/address.js";
import { h } from "../common/dom.js";
import { contentsSections, decisionNote, findingCard } from "../common/evidence.js";
import { counted, shortDigest } from "../common/format.js";
import { caution, facts, remark } from "../common/widgets.js";
import { ask, route } from "./api.js";
import { card, failureOf, form, imageName, sheet, submitButton, table, timeOf } from "./parts.js";

/** @import { Holders, PackageDetails } from "../common/types.js" */
/** @import { Visit } from "./parts.js" */

/**
 * @param {string} name
 * @param {Holders} holders
 */
function holdersCard(name, { images, unreadable }) {
  const rows = images.map((holder) => [
    h("a", { href: addressOf("images", holder.image) }, imageName(holder)),
    h(
      "span",
      { class: "links" },
      holder.versions.map((version) => {
        const id = `${name}@${version}`;
        return h(
          "a",
          { href: addressOf("images", holder.image, { why: id, package: id }) },
          `Why ${version}`,
        );
      }),
    ),
    timeOf(holder.built_at),
  ]);
  return card(
    h("h2", {}, images.length > 0 ? `In ${counted(images.length, "image")}` : "In no image"),
    unreadable.length > 0 &&
      caution(
        `These could not be read, and may hold it: ${unreadable.map(shortDigest).join(", ")}`,
      ),
    rows.length > 0 && table(["Image", "Versions", "Built"], rows),
  );
}

/** @param {string} spec */
async function packageCards(spec) {
  /** @type {[PackageDetails, Holders]} */
  const [details, holders] = await Promise.all([
    ask(route`/v1/packages/${spec}`),
    ask(route`/v1/packages/${spec}/images`),
  ]);
  const { waiting, releases, decisions } = details;
  return [
    holdersCard(details.package, holders),
    waiting.length > 0 &&
      card(
        h("h2", {}, "Waiting"),
        waiting.map(({ id, rule, message }) =>
          findingCard(
            { rule, message, verdict: "review" },
            h("a", { href: addressOf("reviews", id) }, "Review it"),
          ),
        ),
      ),
    decisions.length > 0 &&
      card(
        h("h2", {}, "Decisions"),
        decisions.map((each) => decisionNote(each, each.outcome)),
      ),
    ...releases.map((release) =>
      card(
        h("h2", {}, `Inside ${release.version}`),
        facts([["Archive", release.integrity && h("code", {}, release.integrity)]]),
        release.findings.map((each) => findingCard(each)),
        ...contentsSections(release),
      ),
    ),
  ];
}

/** @param {Visit} visit */
export async function packagesView({ item }) {
  const meta = document.querySelector('meta[name="example-packages"]');
  const examples = (meta?.getAttribute("content") ?? "").split(" ");
  const search = h("input", {
    type: "search",
    value: item,
    required: true,
    "aria-label": "Package",
    placeholder: examples[0],
    spellcheck: "false",
    "data-key": "package",
  });
  const find = () => location.assign(addressOf("packages", search.value.trim()));
  return sheet(
    item || "Packages",
    "The images that hold a package, and what is known of it",
    form(find, h("div", { class: "inline" }, search, submitButton("Find"))),
    item
      ? await packageCards(item).catch(failureOf)
      : remark(`Such as ${examples.join(", ")}, ${examples[0]}@VERSION or deb:openssl.`),
  );
}

import { addressOf } from "../common/address.js";
import { h } from "../common/dom.js";
import { counted, humanSize, shortDigest, specOf } from "../common/format.js";
import { badge, button, placeholder, remark } from "../common/widgets.js";
import { explorer } from "../graph/explorer.js";
import { ask, route, send } from "./api.js";
import { imageName, sheet, table, timeOf } from "./parts.js";

/** @import { Graph, ImageSummary, Package } from "../common/types.js" */
/** @import { Visit } from "./parts.js" */

/**
 * A plain link would not carry the token.
 * @param {string} image
 * @param {string} format
 */
async function downloadSbom(image, format) {
  const response = await send(route`/v1/images/${image}/sbom?format=${format}`);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: `${shortDigest(image)}.${format}.json` }).click();
  URL.revokeObjectURL(href);
}

/** @param {Package} item */
function linksOfPackage(item) {
  const name = specOf({ ...item, version: null });
  return [
    h("a", { href: addressOf("packages", name) }, "Images that hold it"),
    item.findings.some((finding) => finding.review_id) &&
      h("a", { href: addressOf("reviews", name) }, "Review it"),
  ];
}

/** @param {string} reference */
async function graphView(reference) {
  /** @type {Graph} */
  const graph = await ask(route`/v1/images/${reference}/graph`);
  const image = graph.subject.digest ?? reference;
  const actions = [
    h("a", { href: addressOf("compare", "", { to: image }) }, "Compare"),
    button("CycloneDX", () => downloadSbom(image, "cyclonedx"), { class: "link" }),
    button("SPDX", () => downloadSbom(image, "spdx"), { class: "link" }),
  ];
  return explorer(graph, actions, linksOfPackage);
}

/** @param {Visit} visit */
export async function imagesView({ item }) {
  if (item) return graphView(item);
  /** @type {{images: (ImageSummary & {size_bytes: number | null})[]}} */
  const { images } = await ask("/v1/images");
  if (images.length === 0)
    return placeholder(
      "tide",
      "No image yet",
      remark("Build one with ", h("code", {}, "tidegate build"), "."),
    );
  const rows = images.map((summary) => [
    [
      h("a", { href: addressOf("images", summary.image) }, imageName(summary)),
      " ",
      summary.observed && badge("only observed", "warn"),
    ],
    h("code", { title: summary.image }, shortDigest(summary.image)),
    summary.size_bytes === null ? badge("unreadable", "error") : humanSize(summary.size_bytes),
    timeOf(summary.built_at),
    h("a", { href: addressOf("compare", "", { to: summary.image }) }, "Compare"),
  ]);
  return sheet(
    "Images",
    `${counted(images.length, "image")}. Open one to see whom and what it trusts.`,
    table(["Image", "Digest", "Size", "Built", ""], rows),
  );
}

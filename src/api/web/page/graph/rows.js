// One line of a list, for each kind of thing that a reviewer can pick.

import { h } from "../common/dom.js";
import { counted, grouped } from "../common/format.js";
import { badge, button } from "../common/widgets.js";
import { personKey, toneOf } from "./model.js";

/** @import { Children } from "../common/dom.js" */
/** @import { Package, Person, Share } from "../common/types.js" */
/** @import { GraphModel } from "./model.js" */
/** @import { View } from "./scene.js" */

/**
 * What the parts of an explorer share.
 * @typedef {object} Exploring
 * @property {GraphModel} model
 * @property {View} view
 * @property {(change: Partial<View>) => void} go
 * @property {(item: Package) => Children} linksOf Links to the rest of the page, if there is any.
 */

/**
 * @param {Exploring} exploring
 * @param {string} key
 * @param {Partial<View>} change
 * @param {Children[]} children
 */
function pickable({ go }, key, change, ...children) {
  return button(children.flat(), () => go(change), { class: "row", "data-key": key });
}

/**
 * @param {number} value
 * @param {number} max
 */
function proportion(value, max) {
  return h("progress", { value, max, "aria-hidden": true });
}

/**
 * @param {Exploring} exploring
 * @param {Package} item
 */
export function packageRow(exploring, item) {
  const tone = toneOf(item);
  const name = h(
    "span",
    { class: "title" },
    item.name,
    " ",
    h("span", { class: "muted" }, item.version),
  );
  return pickable(
    exploring,
    item.id,
    { why: item.id, package: item.id },
    name,
    tone && badge(tone),
  );
}

/**
 * @param {Exploring} exploring
 * @param {Share} share
 */
export function shareRow(exploring, { id, total, alone }) {
  return pickable(
    exploring,
    id,
    { why: id, package: id },
    h("span", { class: "title" }, exploring.model.nameOf(id)),
    h("span", { class: "muted" }, `${grouped(alone.length)} of ${grouped(total)}`),
    proportion(alone.length, exploring.model.graph.summary.packages),
  );
}

/**
 * @param {Exploring} exploring
 * @param {Person} person
 */
export function personRow(exploring, { name, source, reach }) {
  const person = personKey(source, name);
  return pickable(
    exploring,
    person,
    { person, why: "", package: "" },
    h(
      "span",
      { class: "title" },
      h("bdi", {}, name),
      source === "registry" && " ",
      source === "registry" && badge("account", ""),
    ),
    h("span", { class: "muted" }, counted(reach, "package")),
    proportion(reach, exploring.model.graph.summary.packages),
  );
}

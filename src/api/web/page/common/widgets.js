import { fill, h, svg } from "./dom.js";
import { counted, grouped } from "./format.js";

/** @import { Attributes, Children } from "./dom.js" */

const ICONS = {
  check: "M4 12.5l5 5L20 6.5",
  close: "M6 6l12 12M18 6L6 18",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  minus: "M5 12h14",
  plus: "M5 12h14M12 5v14",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l4.5 4.5",
  theme: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 3v18M12 8l5.5-3M12 13l8-4.5M12 18l9-5",
  tide: "M3 9c3-4 6-4 9 0s6 4 9 0M3 16c3-4 6-4 9 0s6 4 9 0",
  warning: "M12 4L2.5 20h19zM12 10v4.5M12 17v.5",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/**
 * @param {Children} label
 * @param {() => unknown} onclick
 * @param {Attributes} attributes
 */
export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", class: "button", onclick, ...attributes }, label);
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  return button(icon(name), onclick, { class: "button square", title: label, "aria-label": label });
}

/**
 * @param {string} label
 * @param {string} tone A verdict, "script" or "binary". Any other is grey.
 */
export function badge(label, tone = label) {
  return h("span", { class: "badge", "data-tone": tone }, label);
}

/**
 * @param {string} title
 * @param {Children[]} children
 */
export function section(title, ...children) {
  return h("section", { class: "section" }, h("h3", {}, title), ...children);
}

/** @param {Children[]} children */
export function remark(...children) {
  return h("p", { class: "muted" }, ...children);
}

/** @param {string} text */
export function caution(text) {
  return h("p", { class: "caution" }, icon("warning"), h("span", {}, text));
}

/**
 * A long one says so, since blank lines could push the part that matters out of sight.
 * @param {string} text
 */
export function codeBlock(text) {
  const lines = text.trimEnd().split("\n").length;
  const size = `${counted(lines, "line")}, ${counted(text.length, "character")}`;
  return h(
    "div",
    {},
    h("pre", { tabindex: 0 }, text),
    (lines > 8 || text.length > 300) && remark(size),
  );
}

/** @param {[string, Children][]} pairs Those with no value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  const items = known.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return h("dl", { class: "facts" }, items);
}

/**
 * Stands where there is nothing else to show.
 * @param {keyof typeof ICONS} symbol
 * @param {string} title
 * @param {Children[]} children
 */
export function placeholder(symbol, title, ...children) {
  return h("div", { class: "placeholder" }, icon(symbol), h("h2", {}, title), ...children);
}

/**
 * Makes elements for only the first `step` items, and for more on request.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Children} render
 * @param {number} step
 */
export function longList(items, render, step = 50) {
  const list = h("ul", { class: "list" });
  const footer = h("div", { class: "list-footer" });
  const extend = () => {
    const start = list.childElementCount;
    const added = items.slice(start, start + step).map((item) => h("li", {}, render(item)));
    list.append(...added);
    const left = items.length - list.childElementCount;
    const label = `Show ${Math.min(left, step)} more${left > step ? ` of ${grouped(left)}` : ""}`;
    fill(footer, left > 0 && button(label, extend, { class: "link", "data-key": "more" }));
    const first = added[0]?.querySelector("a, button");
    if (start > 0 && first instanceof HTMLElement) first.focus();
  };
  extend();
  return h("div", {}, list, footer);
}

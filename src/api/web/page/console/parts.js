// What the views of the served page are made of.

import { addressOf } from "../common/address.js";
import { fill, h } from "../common/dom.js";
import { humanTime, shortDigest } from "../common/format.js";
import { remark } from "../common/widgets.js";
import { Problem } from "./api.js";

/** @import { Address } from "../common/address.js" */
/** @import { Children } from "../common/dom.js" */
/** @import { Identity, ImageSummary } from "../common/types.js" */

/**
 * What a view is given.
 * @typedef {object} VisitOnly
 * @property {Identity} identity
 * @property {(news: string, address?: string) => void} finish Tells what was done, and loads afresh.
 * @property {(count: number) => void} setWaiting
 */
/** @typedef {Address & VisitOnly} Visit */

/**
 * @param {string} title
 * @param {string} about
 * @param {Children[]} children
 */
export function sheet(title, about, ...children) {
  return h(
    "div",
    { class: "sheet" },
    h("header", {}, h("h1", {}, title), remark(about)),
    ...children,
  );
}

/** @param {Children[]} children */
export function card(...children) {
  return h("div", { class: "card" }, ...children);
}

/**
 * @param {string[]} headings
 * @param {Children[][]} rows
 */
export function table(headings, rows) {
  const head = h(
    "tr",
    {},
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("div", { class: "table" }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/** @param {string} timestamp */
export function timeOf(timestamp) {
  return h("time", { datetime: timestamp }, humanTime(timestamp));
}

/** @param {string} spec */
export function packageLink(spec) {
  return h("a", { href: addressOf("packages", spec) }, spec);
}

/** @param {ImageSummary} summary */
export function imageName({ image, tags }) {
  return tags.join(", ") || shortDigest(image);
}

/**
 * @param {string} label
 * @param {Node} control
 */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/** @param {unknown} error */
export function failureOf(error) {
  const message = error instanceof Error ? error.message : String(error);
  return h(
    "div",
    { class: "failure", role: "alert", "data-tone": "error" },
    h("p", {}, message),
    error instanceof Problem && error.nextStep && remark(error.nextStep),
  );
}

/**
 * A form that cannot be sent twice at once, and that keeps what was typed if `submit` fails.
 * @param {(choice: string) => unknown} submit Gets the value of the button that was pressed.
 * @param {Children[]} children
 */
export function form(submit, ...children) {
  const controls = h("fieldset", {}, ...children);
  const outcome = h("div", { class: "outcome" });
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const focused = document.activeElement;
    const pressed = event instanceof SubmitEvent ? event.submitter : null;
    controls.disabled = true;
    fill(outcome);
    try {
      await submit(pressed?.getAttribute("value") ?? "");
    } catch (error) {
      fill(outcome, failureOf(error));
    }
    controls.disabled = false;
    if (focused instanceof HTMLElement) focused.focus();
  };
  return h("form", { onsubmit }, controls, outcome);
}

/** @param {string} label */
export function submitButton(label) {
  return h("button", { class: "button primary" }, label);
}

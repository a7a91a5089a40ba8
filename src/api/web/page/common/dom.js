// The only way in which anything reaches the document. Every string becomes a text node, with the
// characters that could hide or reorder text spelled out, so no caller has to know whose text it is.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Child | Child[]} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

const UNSEEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/gu;

/** @param {string} character */
function codePointName(character) {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}

/**
 * For places that take no elements, such as attributes and SVG text.
 * @param {string} text
 */
export function spelledOut(text) {
  return text.replace(UNSEEN, (character) => `‹${codePointName(character)}›`);
}

/**
 * @param {Element} parent
 * @param {Children[]} children
 */
function appendChildren(parent, children) {
  for (const child of children.flat()) {
    if (child instanceof Node) {
      parent.append(child);
    } else if (child || child === 0) {
      // The pattern's group puts what it matched at the odd places.
      const pieces = String(child).replaceAll("\r\n", "\n").split(UNSEEN);
      pieces.forEach((piece, i) => {
        parent.append(i % 2 ? h("span", { class: "unseen" }, codePointName(piece)) : piece);
      });
    }
  }
}

/**
 * @param {Element} element
 * @param {Attributes} attributes A function is a listener, named as in "onclick".
 */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), value);
    } else if (name.startsWith("aria-") ? value !== undefined : value || value === 0) {
      element.setAttribute(name, spelledOut(String(value)));
    }
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Children[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  appendChildren(element, children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string | false)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  for (const child of children) {
    if (child) element.append(child instanceof Node ? child : spelledOut(child));
  }
  return element;
}

/**
 * Replaces what `parent` holds. If that loses the keyboard's focus, the new element with the same
 * data-key gets it.
 * @param {Element} parent
 * @param {Children[]} children
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const key = parent.contains(focused) ? focused?.getAttribute("data-key") : null;
  parent.replaceChildren();
  appendChildren(parent, children);
  const heir = key ? parent.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
  if (heir instanceof HTMLElement || heir instanceof SVGElement)
    heir.focus({ preventScroll: true });
}

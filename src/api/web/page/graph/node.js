import { spelledOut, svg } from "../common/dom.js";
import { counted, grouped } from "../common/format.js";
import { NODE_HEIGHT, NODE_WIDTH } from "./layout.js";
import { ROOT, toneOf } from "./model.js";

/** @import { Point } from "./layout.js" */
/** @import { GraphModel } from "./model.js" */
/** @import { Scene } from "./scene.js" */

/**
 * @typedef {object} NodeActions
 * @property {(id: string) => void} select
 * @property {(id: string) => void} open
 * @property {(id: string) => void} close
 */

const PADDING = 10;
const OPENER_WIDTH = 36;
const CLOSER_WIDTH = 18;
const ruler = document.createElement("canvas").getContext("2d");

/**
 * Shortens in the middle, as names in one scope differ only at their ends.
 * @param {string} text
 * @param {string} font As in the style sheet.
 * @param {number} width
 */
function fitted(text, font, width) {
  if (!ruler) return text;
  ruler.font = `${font} system-ui, sans-serif`;
  const whole = spelledOut(text);
  let shown = whole;
  for (let kept = 30; kept > 3 && ruler.measureText(shown).width > width; kept--) {
    const head = Math.floor(kept / 3);
    if (kept < whole.length) shown = `${whole.slice(0, head)}…${whole.slice(head - kept)}`;
  }
  return shown;
}

/**
 * @param {GraphModel} model
 * @param {string} id
 */
function subtitleOf(model, id) {
  const item = model.packages.get(id);
  if (item) return [item.version, toneOf(item)].filter(Boolean).join(" · ");
  return id === ROOT ? model.graph.subject.kind : counted(model.childrenOf(id).length, "package");
}

/**
 * @param {string} label
 * @param {number} right
 * @param {number} width
 * @param {() => void} act
 */
function toggleOf(label, right, width, act) {
  /** @param {Event} event */
  const onclick = (event) => {
    event.stopPropagation();
    act();
  };
  return svg(
    "g",
    { class: "toggle", transform: `translate(${right - width} ${NODE_HEIGHT - 20})`, onclick },
    svg("rect", { width, height: 16, rx: 8 }),
    svg("text", { x: width / 2, y: 12 }, label),
  );
}

/**
 * @param {Scene} scene
 * @param {string} id
 * @param {Point} centre
 * @param {boolean} selected
 * @param {NodeActions} actions
 */
export function drawNode(scene, id, centre, selected, actions) {
  const item = scene.model.packages.get(id);
  const name = scene.model.nameOf(id);
  const subtitle = subtitleOf(scene.model, id);
  const hidden = scene.hiddenBelow(id);
  const opened = scene.opened.get(id) ?? 0;
  const canClose = opened > 0 && opened < Infinity && scene.model.childrenOf(id).length > 0;
  const openerRoom = hidden > 0 ? OPENER_WIDTH + 2 : 0;
  const subtitleWidth = NODE_WIDTH - PADDING - 6 - openerRoom - (canClose ? CLOSER_WIDTH : 0);
  const activate = () => (item ? actions.select(id) : actions.open(id));
  const keys = new Map([
    ["Enter", activate],
    [" ", activate],
    ["ArrowRight", () => actions.open(id)],
    ["ArrowLeft", () => actions.close(id)],
  ]);

  return svg(
    "g",
    {
      class: `node ${item ? "package" : id}`,
      transform: `translate(${centre.x - NODE_WIDTH / 2} ${centre.y - NODE_HEIGHT / 2})`,
      tabindex: 0,
      role: "button",
      "aria-label": `${name}, ${subtitle}${hidden > 0 ? `, ${hidden} dependencies not drawn` : ""}`,
      "aria-pressed": selected,
      "data-key": id,
      "data-tone": item && toneOf(item),
      onclick: (event) => event.defaultPrevented || activate(),
      onkeydown: (event) => {
        const act = event instanceof KeyboardEvent && !event.altKey && keys.get(event.key);
        if (!act) return;
        event.preventDefault();
        act();
      },
    },
    svg("title", {}, item ? id : name),
    svg("rect", { width: NODE_WIDTH, height: NODE_HEIGHT, rx: 7 }),
    svg(
      "text",
      { class: "name", x: PADDING, y: 17 },
      fitted(name, "500 12.5px", NODE_WIDTH - 2 * PADDING),
    ),
    svg("text", { class: "subtitle", x: PADDING, y: 34 }, fitted(subtitle, "11px", subtitleWidth)),
    hidden > 0 &&
      toggleOf(`+${grouped(hidden)}`, NODE_WIDTH - 4, OPENER_WIDTH, () => actions.open(id)),
    canClose && toggleOf("−", NODE_WIDTH - 4 - openerRoom, CLOSER_WIDTH, () => actions.close(id)),
  );
}

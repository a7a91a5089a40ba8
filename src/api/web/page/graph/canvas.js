import { fill, h, svg } from "../common/dom.js";
import { iconButton } from "../common/widgets.js";
import { ARROW_LENGTH, layOut, NODE_HEIGHT, NODE_WIDTH } from "./layout.js";
import { ROOT } from "./model.js";
import { drawNode } from "./node.js";

/** @import { Layout } from "./layout.js" */
/** @import { NodeActions } from "./node.js" */
/** @import { Scene } from "./scene.js" */

const MARGIN = 24;
const SMALLEST_READABLE = 0.7;
const SCALES = /** @type {[number, number]} */ ([0.1, 2.5]);

function arrowhead() {
  const size = {
    markerWidth: ARROW_LENGTH,
    markerHeight: ARROW_LENGTH,
    markerUnits: "userSpaceOnUse",
  };
  const marker = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, orient: "auto", ...size };
  return svg("marker", marker, svg("path", { d: "M0 0L8 4L0 8z" }));
}

/** Draws scenes, and lets the reviewer pan and zoom. */
export class Canvas {
  #world = svg("g");
  #surface = svg(
    "svg",
    { role: "group", "aria-label": "Dependency graph" },
    arrowhead(),
    this.#world,
  );
  #zoom = d3.behavior.zoom().scaleExtent(SCALES);
  /** @type {{scene: Scene, selected: string, layout: Layout} | undefined} */
  #shown;
  #actions;

  /** @param {NodeActions} actions */
  constructor(actions) {
    this.#actions = actions;
    this.element = h(
      "div",
      { class: "canvas" },
      this.#surface,
      h(
        "div",
        { class: "zoom" },
        iconButton("plus", "Zoom in", () => this.#zoomBy(1.25)),
        iconButton("minus", "Zoom out", () => this.#zoomBy(0.8)),
        iconButton("fit", "Fit to the window", () => this.#fit(SCALES[0])),
      ),
    );
    this.#zoom.on("zoom", () => this.#move(this.#zoom.translate(), this.#zoom.scale()));
    d3.select(this.#surface)
      .call(this.#zoom)
      .on("dblclick.zoom", () => undefined);
    this.element.addEventListener("focusin", ({ target }) => {
      if (target instanceof SVGElement && target.matches(":focus-visible"))
        this.#reveal(target.dataset["key"] ?? "");
    });
    new ResizeObserver(
      () => this.#shown && this.show(this.#shown.scene, this.#shown.selected),
    ).observe(this.element);
  }

  /**
   * Starts afresh, in whichever direction gives the larger picture.
   * @param {Scene} scene
   * @param {string} selected
   */
  show(scene, selected) {
    let layout = layOut(scene, true);
    if (this.element.isConnected && this.#scaleToFit(layout) < 0.9) {
      const downwards = layOut(scene, false);
      if (this.#scaleToFit(downwards) > this.#scaleToFit(layout)) layout = downwards;
    }
    this.#draw(scene, selected, layout);
    this.#fit(SMALLEST_READABLE);
    this.#reveal(selected || ROOT);
  }

  /**
   * Changes the picture around a node, which stays where it is.
   * @param {Scene} scene
   * @param {string} selected
   * @param {string} anchor
   */
  update(scene, selected, anchor) {
    const before = this.#shown?.layout.centres.get(anchor);
    const layout = layOut(scene, this.#shown?.layout.across ?? true);
    const after = layout.centres.get(anchor);
    if (!before || !after) return this.show(scene, selected);
    this.#draw(scene, selected, layout);
    this.#pan((before.x - after.x) * this.#zoom.scale(), (before.y - after.y) * this.#zoom.scale());
    const child = scene.opened.get(anchor) && scene.model.childrenOf(anchor)[0];
    if (child) this.#reveal(child);
    this.#reveal(anchor);
  }

  /**
   * @param {Scene} scene
   * @param {string} selected
   * @param {Layout} layout
   */
  #draw(scene, selected, layout) {
    this.#shown = { scene, selected, layout };
    const lit = scene.edgesAbove(selected);
    const edges = [...layout.curves]
      .sort(([a], [b]) => Number(lit.has(a)) - Number(lit.has(b)))
      .map(([edge, d]) =>
        svg("path", { d, class: "edge", "data-lit": lit.has(edge), "data-skips": edge.skips }),
      );
    // Tab follows the order of reading.
    const nodes = [...layout.centres]
      .sort(([, a], [, b]) => (layout.across ? a.x - b.x || a.y - b.y : a.y - b.y || a.x - b.x))
      .map(([id, centre]) => drawNode(scene, id, centre, id === selected, this.#actions));
    fill(this.#world, edges, nodes);
  }

  /** @param {Layout} layout */
  #scaleToFit({ width, height }) {
    const { clientWidth, clientHeight } = this.element;
    return Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height, 1.1);
  }

  /** @param {number} smallest */
  #fit(smallest) {
    if (!this.#shown) return;
    const { layout } = this.#shown;
    const scale = Math.max(this.#scaleToFit(layout), smallest);
    const { clientWidth, clientHeight } = this.element;
    this.#move(
      [(clientWidth - layout.width * scale) / 2, (clientHeight - layout.height * scale) / 2],
      scale,
    );
  }

  /**
   * Pans as little as brings a node into sight.
   * @param {string} id
   */
  #reveal(id) {
    const centre = this.#shown?.layout.centres.get(id);
    if (!centre) return;
    const scale = this.#zoom.scale();
    const [x, y] = this.#zoom.translate();
    /** @type {(at: number, size: number, room: number) => number} */
    const shift = (at, size, room) => {
      const edge = (size * scale) / 2 + MARGIN;
      return Math.max(edge - at, 0) + Math.min(room - edge - at, 0);
    };
    this.#pan(
      shift(x + centre.x * scale, NODE_WIDTH, this.element.clientWidth),
      shift(y + centre.y * scale, NODE_HEIGHT, this.element.clientHeight),
    );
  }

  /** @param {number} factor */
  #zoomBy(factor) {
    const scale = Math.min(Math.max(this.#zoom.scale() * factor, SCALES[0]), SCALES[1]);
    const ratio = scale / this.#zoom.scale();
    const [x, y] = this.#zoom.translate();
    const [midX, midY] = [this.element.clientWidth / 2, this.element.clientHeight / 2];
    this.#move([midX + (x - midX) * ratio, midY + (y - midY) * ratio], scale);
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  #pan(right, down) {
    const [x, y] = this.#zoom.translate();
    this.#move([x + right, y + down], this.#zoom.scale());
  }

  /**
   * @param {[number, number]} offset
   * @param {number} scale
   */
  #move(offset, scale) {
    this.#zoom.translate(offset).scale(scale);
    this.#world.setAttribute("transform", `translate(${offset.join(" ")}) scale(${scale})`);
  }
}

// Which few nodes to draw. A thousand cannot be read, and take dagre many seconds, so a scene holds
// the paths to what is asked about, and grows only where it is opened.

import { counted, grouped } from "../common/format.js";
import { ROOT, toneOf } from "./model.js";

/** @import { GraphModel } from "./model.js" */

/**
 * What the reviewer is looking at. All of it is in the address.
 * @typedef {object} View
 * @property {string} tab
 * @property {string} q
 * @property {string} filter
 * @property {string} person As personKey() gives it.
 * @property {string} why The package whose paths are drawn.
 * @property {string} package The package whose details are shown.
 */

/** @typedef {{from: string, to: string, skips: boolean}} Edge */

export const OPENING_STEP = 10;
export const MOST_PATHS = 8;
const MOST_TARGETS = 12;
const MOST_FLAGGED = 5;
const LONGEST_PATH = 10;
const MOST_DRAWN_WHOLE = 24;

export class Scene {
  nodes = new Set([ROOT]);
  /** By their ends. @type {Map<string, Edge>} */
  edges = new Map();
  /** How many children of each node were asked for. @type {Map<string, number>} */
  opened = new Map();
  caption = "";

  /** @param {GraphModel} model */
  constructor(model) {
    this.model = model;
  }

  /**
   * @param {string} from
   * @param {string} to
   * @param {boolean} skips Whether packages between the two are left out.
   */
  link(from, to, skips = false) {
    this.nodes.add(to);
    this.edges.set(`${from} ${to}`, { from, to, skips });
  }

  /**
   * @param {string} target
   * @param {number} most
   */
  addPathsTo(target, most) {
    for (const path of this.model.pathsTo(target, most).paths) {
      const half = LONGEST_PATH / 2;
      const cut = path.splice(half, Math.max(path.length - LONGEST_PATH, 0)).length > 0;
      path.forEach((id, i) => i > 0 && this.link(path[i - 1] ?? ROOT, id, cut && i === half));
    }
  }

  /**
   * How many of a node's children are not drawn as such.
   * @param {string} id
   */
  hiddenBelow(id) {
    return this.model.childrenOf(id).filter((child) => !this.edges.has(`${id} ${child}`)).length;
  }

  /**
   * The edges by which `id` is reached.
   * @param {string} id
   */
  edgesAbove(id) {
    const edges = [...this.edges.values()];
    const above = new Set([id]);
    for (const each of above) for (const { from, to } of edges) if (to === each) above.add(from);
    return new Set(edges.filter(({ to }) => above.has(to)));
  }
}

/**
 * @param {Scene} scene
 * @param {string[]} ids
 * @param {string} what
 */
function addTargets(scene, ids, what) {
  for (const id of ids.slice(0, MOST_TARGETS)) scene.addPathsTo(id, 1);
  const some = ids.length > MOST_TARGETS ? `${MOST_TARGETS} of ` : "";
  scene.caption = `Paths to ${some}${counted(ids.length, "package")} ${what}`;
}

/** @param {Scene} scene */
function addOverview(scene) {
  const own = scene.model.matching("", "");
  const edges = own.reduce((sum, item) => sum + item.dependencies.length, 0);
  if (own.length <= MOST_DRAWN_WHOLE && edges <= 3 * MOST_DRAWN_WHOLE) {
    for (const id of [ROOT, ...own.map((item) => item.id)]) scene.opened.set(id, Infinity);
    for (const { id } of own) scene.addPathsTo(id, 1);
    scene.caption = "Every package";
    return;
  }
  const flagged = own.filter(toneOf);
  for (const { id } of flagged.slice(0, MOST_FLAGGED)) scene.addPathsTo(id, 1);
  scene.opened.set(ROOT, OPENING_STEP);
  const some = flagged.length > MOST_FLAGGED ? `${MOST_FLAGGED} of ` : "";
  const paths =
    flagged.length > 0 ? `, and paths to ${some}${grouped(flagged.length)} flagged` : "";
  scene.caption = `Main direct dependencies${paths}`;
}

/**
 * @param {GraphModel} model
 * @param {View} view
 * @param {Map<string, number>} opened How many children of each node the reviewer has asked for.
 */
export function sceneOf(model, view, opened) {
  const scene = new Scene(model);
  const person = model.people.get(view.person);
  if (model.packages.has(view.why)) {
    scene.addPathsTo(view.why, MOST_PATHS);
    scene.caption = `Why ${model.nameOf(view.why)} is here`;
  } else if (person) {
    addTargets(scene, person.packages, `that ${person.name} can change`);
  } else if (view.filter || (view.q && view.tab !== "people")) {
    addTargets(
      scene,
      model.matching(view.q, view.filter).map(({ id }) => id),
      "found",
    );
  } else {
    addOverview(scene);
  }
  for (const [id, count] of opened) scene.opened.set(id, count);
  const open = () => {
    for (const id of scene.nodes) {
      for (const child of model.childrenOf(id).slice(0, scene.opened.get(id) ?? 0))
        scene.link(id, child);
    }
  };
  open();
  if (model.packages.has(view.package) && !scene.nodes.has(view.package)) {
    scene.addPathsTo(view.package, 1);
    open();
  }
  return scene;
}

/** @import { Edge, Scene } from "./scene.js" */

/** @typedef {{x: number, y: number}} Point */

/**
 * @typedef {object} Layout
 * @property {boolean} across Whether it runs from left to right, rather than downwards.
 * @property {number} width
 * @property {number} height
 * @property {Map<string, Point>} centres
 * @property {Map<Edge, string>} curves As SVG path data.
 */

export const NODE_WIDTH = 168;
export const NODE_HEIGHT = 42;
export const ARROW_LENGTH = 7;

/**
 * Runs straight through each rank that it passes, and bends only between ranks.
 * @param {Point[]} stops The centres of its ends, and its place in each rank between them.
 * @param {boolean} across
 */
function curveThrough(stops, across) {
  // d3's diagonal runs along y, so that is the axis of the ranks until the projection.
  const points = stops.map(({ x, y }) => (across ? { x: y, y: x } : { x, y }));
  const bend = d3.svg.diagonal().projection(({ x, y }) => (across ? [y, x] : [x, y]));
  const half = (across ? NODE_WIDTH : NODE_HEIGHT) / 2;
  const bends = d3.pairs(points).map(([from, to]) => {
    const sign = Math.sign(to.y - from.y);
    const source = { x: from.x, y: from.y + sign * half };
    const target = { x: to.x, y: to.y - sign * (half + ARROW_LENGTH) };
    return `${bend({ source, target })}${across ? "h" : "v"}${sign * ARROW_LENGTH}`;
  });
  return bends.join("").replaceAll(/(?!^)M/g, "L");
}

/**
 * @param {Scene} scene
 * @param {boolean} across
 * @returns {Layout}
 */
export function layOut(scene, across) {
  // dagre keeps nodes in plain objects, so it is given numbers and never a package's own name.
  const keys = new Map([...scene.nodes].map((id, i) => [id, `n${i}`]));
  /** @param {string} id */
  const keyOf = (id) => keys.get(id) ?? "";
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({
    rankdir: across ? "LR" : "TB",
    nodesep: across ? 8 : 24,
    edgesep: 8,
    ranksep: 44,
  });
  for (const key of keys.values()) graph.setNode(key, { width: NODE_WIDTH, height: NODE_HEIGHT });
  for (const { from, to } of scene.edges.values()) graph.setEdge(keyOf(from), keyOf(to), {});
  dagre.layout(graph);

  /** @param {Edge} edge */
  const curveOf = ({ from, to }) => {
    // Every second point lies between two ranks.
    const inner = graph
      .edge(keyOf(from), keyOf(to))
      .points.slice(1, -1)
      .filter((_, i) => i % 2);
    return curveThrough([graph.node(keyOf(from)), ...inner, graph.node(keyOf(to))], across);
  };
  const { width = 0, height = 0 } = graph.graph();
  return {
    across,
    width,
    height,
    centres: new Map([...keys].map(([id, key]) => [id, graph.node(key)])),
    curves: new Map([...scene.edges.values()].map((edge) => [edge, curveOf(edge)])),
  };
}

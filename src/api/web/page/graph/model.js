import { shortDigest } from "../common/format.js";

/** @import { Graph, Package } from "../common/types.js" */

// Nodes that are not packages. A package's id has a colon, so these cannot be taken for one.
export const ROOT = "root";
export const RUNTIME = "runtime";
export const UNLINKED = "unlinked";

const TONES = ["", "binary", "script", "warn", "review", "error", "deny"];

/** @type {Map<string, {label: string, admits: (item: Package) => boolean}>} */
export const FILTERS = new Map([
  ["findings", { label: "Findings", admits: (item) => item.findings.length > 0 }],
  ["scripts", { label: "Scripts", admits: (item) => item.scripts.length > 0 }],
  ["binaries", { label: "Binaries", admits: (item) => item.binaries.length > 0 }],
  ["approved", { label: "Approved", admits: (item) => item.approvals.length > 0 }],
  ["unknown", { label: "People unknown", admits: (item) => item.people.source === "unknown" }],
  ["runtime", { label: "Runtime", admits: (item) => item.runtime }],
]);

/**
 * The gravest thing about a package; empty if there is nothing to look at.
 * @param {Package} item
 */
export function toneOf(item) {
  if (item.verdict !== "allow") return item.verdict;
  if (item.findings.some(({ verdict }) => verdict !== "allow")) return "warn";
  if (item.scripts.length > 0) return "script";
  return item.binaries.length > 0 ? "binary" : "";
}

/**
 * Anyone can put a name in an archive, so it is not the registry's account of the same name.
 * @param {string} source
 * @param {string} name
 */
export function personKey(source, name) {
  return `${source}:${name}`;
}

/** A trust graph, indexed for walking in both directions. No walk recurses, or minds a cycle. */
export class GraphModel {
  /** @type {Map<string, string[]>} */
  #children = new Map();
  /** @type {Map<string, string[]>} */
  #parents = new Map();

  /** @param {Graph} graph */
  constructor(graph) {
    this.graph = graph;
    this.shares = new Map(graph.direct.map((share) => [share.id, share]));
    this.people = new Map(
      graph.people.map((person) => [personKey(person.source, person.name), person]),
    );
    /** In the order in which a reviewer should look at them. */
    this.ranked = graph.packages
      .map((item) => ({
        item,
        gravity: TONES.indexOf(toneOf(item)),
        size: this.shares.get(item.id)?.total ?? 0,
      }))
      .sort((a, b) => b.gravity - a.gravity || b.size - a.size)
      .map(({ item }) => item);
    this.packages = new Map(this.ranked.map((item) => [item.id, item]));

    /** @type {Map<string, string[]>} */
    const dependants = new Map(this.ranked.map(({ id }) => [id, []]));
    for (const { id, dependencies } of this.ranked) {
      for (const child of dependencies) if (child !== id) dependants.get(child)?.push(id);
    }
    for (const { id, direct } of this.ranked) {
      if (direct) this.#link(ROOT, id);
      for (const parent of dependants.get(id) ?? []) this.#link(parent, id);
    }
    this.#groupTheUnreached();
  }

  /**
   * @param {string} parent
   * @param {string} child
   */
  #link(parent, child) {
    if (!this.#children.get(parent)?.push(child)) this.#children.set(parent, [child]);
    if (!this.#parents.get(child)?.push(parent)) this.#parents.set(child, [parent]);
  }

  /** So that every package has a path from the root. */
  #groupTheUnreached() {
    const reached = new Set([ROOT]);
    for (const id of reached) for (const child of this.childrenOf(id)) reached.add(child);
    for (const { id, runtime } of this.ranked) {
      if (reached.has(id)) continue;
      const group = runtime ? RUNTIME : UNLINKED;
      if (!this.#children.has(group)) this.#link(ROOT, group);
      this.#link(group, id);
    }
  }

  /** @param {string} id */
  childrenOf(id) {
    return this.#children.get(id) ?? [];
  }

  /** @param {string} id */
  nameOf(id) {
    if (id === ROOT) return shortDigest(this.graph.subject.name);
    if (id === RUNTIME) return "Runtime";
    return id === UNLINKED ? "Other packages" : (this.packages.get(id)?.name ?? id);
  }

  /**
   * Why a package is here: the shortest path from the root through each direct dependency that
   * brings it in, shortest first.
   * @param {string} target
   * @param {number} most
   */
  pathsTo(target, most) {
    /** For each node that leads to the target, its next step. A map's loop also meets what is added. */
    const next = new Map([[target, ""]]);
    const starts = [];
    for (const id of next.keys()) {
      for (const parent of this.#parents.get(id) ?? []) {
        if (parent === ROOT) starts.push(id);
        else if (!next.has(parent)) next.set(parent, id);
      }
    }
    const paths = starts.slice(0, most).map((start) => {
      const path = [ROOT];
      for (let id = start; id; id = next.get(id) ?? "") path.push(id);
      return path;
    });
    return { paths, total: starts.length };
  }

  /**
   * The runtime is the same in most images, so it is left out unless it is asked for or flagged.
   * @param {string} query
   * @param {string} filter
   */
  matching(query, filter) {
    const text = query.trim().toLowerCase();
    const admits = FILTERS.get(filter)?.admits ?? (() => true);
    const found = this.ranked.filter(
      (item) =>
        admits(item) &&
        item.id.toLowerCase().includes(text) &&
        (!item.runtime || text || filter === "runtime" || item.findings.length > 0),
    );
    /** @param {Package} item */
    const isExact = (item) => Number(item.name.toLowerCase() === text);
    return found.sort((a, b) => isExact(b) - isExact(a));
  }
}

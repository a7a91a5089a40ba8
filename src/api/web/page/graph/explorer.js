import { currentAddress, rememberQuery } from "../common/address.js";
import { fill, h } from "../common/dom.js";
import { grouped, shortDigest } from "../common/format.js";
import { badge, button } from "../common/widgets.js";
import { Canvas } from "./canvas.js";
import { finder } from "./finder.js";
import { inspectorContent } from "./inspector.js";
import { GraphModel } from "./model.js";
import { OPENING_STEP, sceneOf } from "./scene.js";

/** @import { Children } from "../common/dom.js" */
/** @import { Graph } from "../common/types.js" */
/** @import { Exploring } from "./rows.js" */
/** @import { View } from "./scene.js" */

/** @type {View} */
const OVERVIEW = { tab: "", q: "", filter: "", person: "", why: "", package: "" };

/** @param {Exploring} exploring */
function figuresOf({ model, go }) {
  const { summary, edges_known } = model.graph;
  /** @type {(count: number | null, isWhole: boolean) => string} */
  const atLeast = (count, isWhole) =>
    count === null || (count === 0 && !isWhole)
      ? "unknown"
      : `${grouped(count)}${isWhole ? "" : "+"}`;
  const allRead = !summary.not_examined;
  /** @type {[string, string, Partial<View>][]} */
  const figures = [
    [grouped(summary.packages), "packages", {}],
    [atLeast(summary.direct, edges_known), "direct", { tab: "direct" }],
    [
      atLeast(summary.people, summary.packages_with_unknown_people === 0),
      "people",
      { tab: "people" },
    ],
    [atLeast(summary.with_scripts, allRead), "with scripts", { filter: "scripts" }],
    [atLeast(summary.with_binaries, allRead), "with binaries", { filter: "binaries" }],
    [grouped(summary.with_findings), "with findings", { filter: "findings" }],
  ];
  return figures.map(([value, label, change]) =>
    button([h("strong", {}, value), " ", label], () => go({ ...OVERVIEW, ...change }), {
      class: "figure",
    }),
  );
}

/**
 * @param {Exploring} exploring
 * @param {Children} actions
 */
function explorerHeading(exploring, actions) {
  const { subject, verdict } = exploring.model.graph;
  const about = [subject.kind, subject.digest && shortDigest(subject.digest)]
    .filter(Boolean)
    .join(" ");
  return h(
    "header",
    { class: "explorer-heading" },
    h(
      "div",
      {},
      h("h1", {}, shortDigest(subject.name), " ", badge(verdict)),
      h("p", { class: "links" }, h("span", { class: "muted" }, about), actions),
    ),
    h("div", { class: "figures" }, figuresOf(exploring)),
  );
}

/**
 * A trust graph with its lists and details, starting from what the address names.
 * @param {Graph} graph
 * @param {Children} actions
 * @param {Exploring["linksOf"]} linksOf
 */
export function explorer(graph, actions = null, linksOf = () => null) {
  const model = new GraphModel(graph);
  const asked = [...currentAddress().query].filter(([key]) => Object.hasOwn(OVERVIEW, key));
  /** @type {View} */
  const view = { ...OVERVIEW, ...Object.fromEntries(asked) };
  /** @type {Map<string, number>} */
  const opened = new Map();
  let scene = sceneOf(model, view, opened);

  /** @type {(id: string, count: number) => void} */
  const reopen = (id, count) => {
    scene = sceneOf(model, view, opened.set(id, count));
    canvas.update(scene, view.package, id);
  };
  const canvas = new Canvas({
    select: (id) => go({ package: id }),
    open: (id) => reopen(id, (scene.opened.get(id) ?? 0) + OPENING_STEP),
    close: (id) => reopen(id, 0),
  });
  const exploring = { model, view, go, linksOf };
  const lists = finder(exploring);
  const caption = h("div", { class: "caption" });
  const inspector = h("aside", { class: "inspector", "aria-label": "Details", tabindex: -1 });

  function refresh() {
    const hadFocus = inspector.contains(document.activeElement);
    const isNarrowed = view.why || view.person || view.q || view.filter;
    lists.update();
    fill(
      caption,
      h("span", {}, scene.caption),
      isNarrowed &&
        button("Back to the overview", () => go({ ...OVERVIEW, tab: view.tab }), { class: "link" }),
    );
    fill(inspector, inspectorContent(exploring));
    inspector.scrollTop = 0;
    if (hadFocus) inspector.focus();
  }

  /** @param {Partial<View>} change */
  function go(change) {
    const onlySelects = Object.keys(change).join() === "package";
    if (!onlySelects) opened.clear();
    rememberQuery(Object.assign(view, change));
    scene = sceneOf(model, view, opened);
    if (onlySelects) canvas.update(scene, view.package, view.package);
    else canvas.show(scene, view.package);
    refresh();
  }

  canvas.show(scene, view.package);
  refresh();
  const hint = h(
    "p",
    { class: "hint" },
    "Drag to move, scroll to zoom. On a package: Enter for details, → to open, ← to close.",
  );
  /** @param {Event} event */
  const onkeydown = (event) => {
    if (event instanceof KeyboardEvent && event.key === "Escape" && view.package)
      go({ package: "" });
  };
  return h(
    "div",
    { class: "explorer", onkeydown },
    explorerHeading(exploring, actions),
    lists.element,
    h("div", { class: "stage" }, caption, canvas.element, hint),
    inspector,
  );
}

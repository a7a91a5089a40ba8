import { fill, h } from "../common/dom.js";
import { counted } from "../common/format.js";
import { button, icon, longList, remark } from "../common/widgets.js";
import { FILTERS } from "./model.js";
import { packageRow, personRow, shareRow } from "./rows.js";

/** @import { Exploring } from "./rows.js" */

const TYPING_PAUSE_MS = 120;
const UNPICKED = { person: "", why: "", package: "" };

/** @param {Exploring} exploring */
function tabsOf({ view, go }) {
  return Object.entries({ "": "Packages", direct: "Direct", people: "People" }).map(
    ([tab, label]) =>
      button(label, () => go({ tab, filter: "" }), {
        class: "tab",
        "aria-pressed": view.tab === tab,
        "data-key": `tab ${tab}`,
      }),
  );
}

/** @param {Exploring} exploring */
function chipsOf({ view, go }) {
  return [...FILTERS].map(([filter, { label }]) => {
    const isOn = view.filter === filter;
    const attributes = { class: "chip", "aria-pressed": isOn, "data-key": `filter ${filter}` };
    return button(label, () => go({ ...UNPICKED, filter: isOn ? "" : filter }), attributes);
  });
}

/** @param {Exploring} exploring */
function resultsOf(exploring) {
  const { model, view } = exploring;
  /** @param {string} name */
  const fits = (name) => name.toLowerCase().includes(view.q.trim().toLowerCase());
  if (view.tab === "people") {
    const people = model.graph.people.filter(({ name }) => fits(name));
    const about = `${counted(people.length, "person", "people")}, by how much of the graph they reach`;
    return [
      remark(
        model.graph.summary.people === null ? "Who can change these packages is unknown." : about,
      ),
      longList(people, (person) => personRow(exploring, person)),
    ];
  }
  if (view.tab === "direct") {
    const shares = model.graph.direct.filter(({ id }) => fits(id));

    return [
      remark("Packages that each alone brings in, of all that it needs"),
      longList(shares, (share) => shareRow(exploring, share)),
    ];
  }
  const found = model.matching(view.q, view.filter);
  return [
    h("div", { class: "chips" }, chipsOf(exploring)),
    h(
      "p",
      { class: "muted", role: "status" },
      found.length > 0 ? counted(found.length, "package") : "No package matches.",
    ),
    longList(found, (item) => packageRow(exploring, item)),
  ];
}

/**
 * The search box and the lists beside the graph.
 * @param {Exploring} exploring
 */
export function finder(exploring) {
  const { view, go } = exploring;
  let pause = 0;
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the graph",
    "aria-keyshortcuts": "/",
    spellcheck: "false",
    oninput: () => {
      clearTimeout(pause);
      pause = setTimeout(
        () => search.isConnected && go({ ...UNPICKED, q: search.value }),
        TYPING_PAUSE_MS,
      );
    },
  });
  const tabs = h("div", { class: "tabs" });
  const results = h("div", { class: "results" });
  const element = h(
    "aside",
    { class: "finder", "aria-label": "Find" },
    h("label", { class: "search" }, icon("search"), search),
    tabs,
    results,
  );

  let listed = "";
  const update = () => {
    // Picking a row keeps the list, and so its length and its place.
    const wanted = JSON.stringify([view.tab, view.q, view.filter]);
    if (listed !== wanted) {
      listed = wanted;
      search.value = view.q;
      fill(tabs, tabsOf(exploring));
      fill(results, resultsOf(exploring));
    }
    const picked = view.tab === "people" ? view.person : view.package;
    for (const row of results.querySelectorAll(".row"))
      row.setAttribute("aria-current", String(row.getAttribute("data-key") === picked));
  };
  return { element, update };
}

// The panel that tells of the package or person that is picked, or else of the whole graph.

import { h } from "../common/dom.js";
import { contentsSections, decisionNote, findingCard, sourceOfPeople } from "../common/evidence.js";
import { counted, humanTime } from "../common/format.js";
import {
  badge,
  button,
  caution,
  facts,
  iconButton,
  longList,
  remark,
  section,
} from "../common/widgets.js";
import { personKey, toneOf } from "./model.js";
import { packageRow, personRow } from "./rows.js";
import { MOST_PATHS } from "./scene.js";

/** @import { Package, Person } from "../common/types.js" */
/** @import { Exploring } from "./rows.js" */

/**
 * @param {Exploring} exploring
 * @param {string[]} ids
 */
function packageList(exploring, ids) {
  const items = ids.flatMap((id) => exploring.model.packages.get(id) ?? []);
  return longList(items, (item) => packageRow(exploring, item), 8);
}

/**
 * @param {string} title
 * @param {() => void} close
 */
function inspectorHeading(title, close) {
  return h("header", {}, h("h2", {}, title), iconButton("close", "Close", close));
}

/**
 * @param {Exploring} exploring
 * @param {Package} item
 */
function whySection({ model, view, go }, item) {
  const { paths, total } = model.pathsTo(item.id, MOST_PATHS);
  /** @param {string} id */
  const stepOf = (id) => {
    const name = model.nameOf(id);
    const isLink = id !== item.id && model.packages.has(id);
    return h("li", {}, isLink ? button(name, () => go({ package: id }), { class: "link" }) : name);
  };
  return section(
    "Why is this here",
    paths.map((path) => h("ol", { class: "path" }, path.map(stepOf))),
    total > paths.length &&
      remark(
        `And through ${counted(total - paths.length, "more direct dependency", "more direct dependencies")}.`,
      ),
    view.why !== item.id && button("Draw these paths", () => go({ why: item.id })),
  );
}

/**
 * @param {Exploring} exploring
 * @param {Package} item
 */
function shareSection(exploring, item) {
  const share = exploring.model.shares.get(item.id);
  if (!share) return null;
  const { alone, people_alone, alone_with_unknown_people: unknown } = share;
  const people = counted(people_alone, "person", "people");
  const known = people_alone > 0 ? ` and at least ${people}` : ", whose people are not all known";
  return section(
    "What it alone brings in",
    remark(`${counted(alone.length, "package")}${unknown > 0 ? known : ` and ${people}`}.`),
    packageList(
      exploring,
      alone.filter((id) => id !== item.id),
    ),
  );
}

/**
 * @param {Exploring} exploring
 * @param {Package} item
 */
function aboutPackage(exploring, item) {
  const { model, go, linksOf } = exploring;
  /** @param {string} name */
  const showPerson = (name) => {
    const person = personKey(item.people.source, name);
    const pick = () => go({ person, why: "", package: "" });
    return model.people.has(person) ? button(name, pick, { class: "link" }) : h("bdi", {}, name);
  };
  return [
    inspectorHeading(item.name, () => go({ why: "", package: "" })),
    h(
      "p",
      { class: "badges" },
      badge(item.verdict),
      badge(item.ecosystem, ""),
      item.direct && badge("direct"),
      item.runtime && badge("runtime"),
    ),
    item.description && h("p", {}, item.description),
    facts([
      ["Version", item.version],
      ["Licence", item.license ?? "unknown"],
      ["Published", item.published ? humanTime(item.published) : "unknown"],
    ]),
    h("p", { class: "links" }, linksOf(item)),
    item.findings.length > 0 &&
      section(
        "Findings",
        item.findings.map((each) => findingCard(each)),
      ),
    whySection(exploring, item),
    ...(item.runtime ? [] : contentsSections(item, showPerson)),
    item.approvals.length > 0 &&
      section(
        "Approvals",
        item.approvals.map((each) => decisionNote(each)),
      ),
    shareSection(exploring, item),
    item.dependencies.length > 0 &&
      section("Depends on", packageList(exploring, model.childrenOf(item.id))),
    item.integrity && section("Archive", h("code", {}, item.integrity)),
  ];
}

/**
 * @param {Exploring} exploring
 * @param {Person} person
 */
function aboutPerson(exploring, { name, source, packages, reach }) {
  return [
    inspectorHeading(name, () => exploring.go({ person: "" })),
    facts([
      ["Source", sourceOfPeople(source)],
      ["Can change", counted(packages.length, "package")],
      ["Reach", `${counted(reach, "package")}, with those that depend on them`],
    ]),
    section("Packages", packageList(exploring, packages)),
  ];
}

/** @param {Exploring} exploring */
function aboutGraph(exploring) {
  const { notes, people, summary } = exploring.model.graph;
  const flagged = exploring.model
    .matching("", "")
    .filter(toneOf)
    .map(({ id }) => id);
  const unknown = summary.packages_with_unknown_people;
  return [
    h("header", {}, h("h2", {}, "At a glance")),
    ...notes.map(caution),
    section(
      "Look first",
      flagged.length > 0
        ? packageList(exploring, flagged)
        : remark("No finding, install script or native binary is known."),
    ),
    section(
      "Widest reach",
      longList(people, (person) => personRow(exploring, person), 5),
      people.some(({ source }) => source !== "registry") &&
        remark("Some names are only what archives declare."),
      unknown > 0 && remark(`The people of ${counted(unknown, "package")} are unknown.`),
    ),
  ];
}

/** @param {Exploring} exploring */
export function inspectorContent(exploring) {
  const item = exploring.model.packages.get(exploring.view.package);
  if (item) return aboutPackage(exploring, item);
  const person = exploring.model.people.get(exploring.view.person);
  return person ? aboutPerson(exploring, person) : aboutGraph(exploring);
}

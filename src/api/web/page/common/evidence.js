// What is known of a package, shown alike in the queue, the graph and a package's own page.

import { h } from "./dom.js";
import { humanTime } from "./format.js";
import { badge, caution, codeBlock, facts, longList, remark, section } from "./widgets.js";

/** @import { Children } from "./dom.js" */
/** @import { Approval, Contents, Finding, People, ScriptEvidence } from "./types.js" */

/** Gravest first. @type {[key: string, label: string, tone: string][]} */
const BEHAVIOURS = [
  ["leaks", "leaked", "deny"],
  ["keys_read", "read a decoy key", "deny"],
  ["changed_elsewhere", "changed elsewhere", "deny"],
  ["refused_requests", "asked for", "review"],
  ["connections", "connected to", "review"],
  ["names", "looked up", "review"],
  ["left_running", "left running", "review"],
  ["writes_tried", "tried to write", "warn"],
  ["settings_read", "read settings", ""],
  ["downloads", "was served", ""],
  ["commands", "ran", ""],
];

/**
 * @param {Finding} finding
 * @param {Children[]} more
 */
export function findingCard(finding, ...more) {
  return h(
    "article",
    { class: "finding", "data-tone": finding.verdict },
    h("header", {}, h("strong", {}, finding.rule), badge(finding.verdict)),
    h("p", {}, finding.message),
    finding.suggestion && h("p", {}, "Probably meant: ", h("code", {}, finding.suggestion)),
    finding.output && codeBlock(finding.output),
    finding.next_step && remark(finding.next_step),
    ...more,
  );
}

/** @param {ScriptEvidence} evidence */
function observedBehaviour({ behaviour, exit_status, changed_files = [], output }) {
  const seen = BEHAVIOURS.flatMap(([key, label, tone]) => {
    const values = behaviour?.[key];
    return Array.isArray(values) ? values.map((value) => ({ label, tone, value })) : [];
  });
  seen.push(...changed_files.map((value) => ({ label: "wrote", tone: "", value })));
  const gap = behaviour ? behaviour["gap"] : "nothing was recorded";
  return section(
    "Observed in the microVM",
    gap && caution(`This account is incomplete: ${gap}`),
    longList(seen, ({ label, tone, value }) => [badge(label, tone), h("code", {}, value)], 12),
    remark(`It exited with status ${exit_status}${output ? ", and printed:" : "."}`),
    output && codeBlock(output),
  );
}

/** @param {string} source */
export function sourceOfPeople(source) {
  return source === "registry" ? "named by the registry" : "declared by the archive, unverified";
}

/**
 * @param {People} people
 * @param {(name: string) => Node} show
 * @param {boolean} examined
 */
function peopleSection({ source, maintainers, publisher }, show, examined) {
  if (source === "unknown" && !examined)
    return section("People", remark("Not on record here. `tidegate inspect` asks the registry."));
  if (source === "unknown")
    return section("People", remark("Unknown: no record here, nor the archive, names anyone."));
  return section(
    "People",
    facts([
      ["Publisher", publisher ? show(publisher) : "unknown"],
      ["Maintainers", maintainers.length > 0 ? longList(maintainers, show, 8) : "unknown"],
      ["Source", sourceOfPeople(source)],
    ]),
  );
}

/**
 * @param {Contents} contents
 * @param {(name: string) => Node} showPerson
 */
export function contentsSections(contents, showPerson = (name) => h("bdi", {}, name)) {
  const { examined, scripts, script_evidence, binaries, people } = contents;
  const isPlain = scripts.length === 0 && binaries.length === 0;
  return [
    !examined &&
      caution(
        "Its archive has not been read, so it may hold scripts or binaries that are not listed.",
      ),
    examined &&
      isPlain &&
      section("Scripts and binaries", remark("No install script and no native binary.")),
    scripts.length > 0 &&
      section(
        "Install scripts",
        scripts.flatMap(({ event, command }) => [h("h4", {}, event), codeBlock(command)]),
        !script_evidence && remark("There is no record here of what they did."),
      ),
    script_evidence && observedBehaviour(script_evidence),
    binaries.length > 0 &&
      section(
        "Native binaries",
        longList(binaries, ({ path, kind }) => [badge(kind, "binary"), h("code", {}, path)], 8),
      ),
    peopleSection(people, showPerson, examined),
  ];
}

/**
 * @param {Approval & {expires_at?: string | null}} decision
 * @param {string} outcome
 */
export function decisionNote({ rule, by, reason, decided_at, expires_at }, outcome = "approved") {
  return h(
    "div",
    { class: "decision" },
    h(
      "div",
      {},
      badge(outcome, outcome === "approved" ? "allow" : "deny"),
      " ",
      h("strong", {}, rule),
    ),
    h("p", {}, reason),
    remark(
      h("bdi", {}, by),
      decided_at && `, ${humanTime(decided_at)}`,
      expires_at && `, until ${humanTime(expires_at)}`,
    ),
  );
}

// The documents that the page reads, as far as it reads them. v1/openapi.json has them in full.

/**
 * @typedef {object} Finding
 * @property {string} rule
 * @property {string} verdict
 * @property {string} message
 * @property {string | null} [suggestion]
 * @property {string | null} [next_step]
 * @property {string} [output]
 * @property {string} [review_id]
 */

/** @typedef {{source: string, maintainers: string[], publisher: string | null}} People */
/** @typedef {{event: string, command: string}} Script */
/** @typedef {{path: string, kind: string}} Binary */
/** @typedef {{rule: string, by: string, reason: string, decided_at: string | null}} Approval */

/**
 * @typedef {object} ScriptEvidence
 * @property {number} exit_status
 * @property {string[]} [changed_files]
 * @property {string} [output]
 * @property {Record<string, string[] | string | number> | null} [behaviour]
 */

/**
 * What is known of one archive.
 * @typedef {object} Contents
 * @property {boolean} examined
 * @property {People} people
 * @property {Script[]} scripts
 * @property {ScriptEvidence | null} script_evidence
 * @property {Binary[]} binaries
 */

/**
 * @typedef {object} PackageFacts
 * @property {string} id
 * @property {string} ecosystem
 * @property {string} name
 * @property {string} version
 * @property {boolean} direct
 * @property {boolean} runtime
 * @property {string | null} integrity
 * @property {string | null} license
 * @property {string | null} description
 * @property {string | null} published
 * @property {string} verdict
 * @property {string[]} dependencies
 * @property {Finding[]} findings
 * @property {Approval[]} approvals
 */

/** @typedef {PackageFacts & Contents} Package */
/** @typedef {{name: string, source: string, packages: string[], reach: number}} Person */
/** @typedef {{id: string, total: number, alone: string[], people_alone: number, alone_with_unknown_people: number}} Share */
/** @typedef {{kind: string, name: string, digest: string | null}} Origin */

/**
 * @typedef {object} Summary
 * @property {number} packages
 * @property {number} direct
 * @property {number} runtime_packages
 * @property {number | null} people
 * @property {number} packages_with_unknown_people
 * @property {number} with_scripts
 * @property {number} with_binaries
 * @property {number} with_findings
 * @property {number} not_examined
 */

/**
 * @typedef {object} Graph
 * @property {string} verdict
 * @property {Origin} subject
 * @property {Summary} summary
 * @property {boolean} edges_known
 * @property {string[]} notes
 * @property {Package[]} packages
 * @property {Person[]} people
 * @property {Share[]} direct
 */

/** @typedef {{package: string, text: string}} Trait */
/** @typedef {{gained: Trait[], lost: Trait[]}} TraitChanges */

/**
 * @typedef {object} PackageChanges
 * @property {string[]} added
 * @property {string[]} removed
 * @property {{ecosystem: string, name: string, from: string[], to: string[]}[]} changed
 * @property {{package: string, from: string, to: string}[]} rehashed
 * @property {string[]} not_examined
 */

/**
 * @typedef {object} Diff
 * @property {PackageChanges} packages
 * @property {{gained: string[], lost: string[]}} people
 * @property {TraitChanges} scripts
 * @property {TraitChanges} binaries
 * @property {TraitChanges} findings
 * @property {string[]} notes
 */

/** @typedef {{id: string, ecosystem: string, name: string, version: string | null, integrity: string | null, rule: string, detail: string | null}} ReviewKey */
/** @typedef {ReviewKey & {message: string, via: string, evidence: string, first_seen: string, requested_by: string[]}} Review */
/** @typedef {ReviewKey & {outcome: string, by: string, reason: string, decided_at: string, expires_at: string | null}} Decision */
/** @typedef {Contents & {version: string, integrity: string | null, findings: Finding[]}} Release */
/** @typedef {{package: string, releases: Release[], waiting: Review[], decisions: Decision[]}} PackageDetails */
/** @typedef {{image: string, tags: string[], built_at: string, observed: boolean}} ImageSummary */
/** @typedef {{images: (ImageSummary & {versions: string[]})[], unreadable: string[]}} Holders */
/** @typedef {{name: string, role: string, may_review: boolean}} Identity */
/** @typedef {{number: number, at: string, hash: string, event: Record<string, unknown>}} LogEntry */

export {};

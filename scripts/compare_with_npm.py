"""Resolves real projects with tidegate and with npm, against the machine's own registry."""

import argparse
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from comparison import (
    REPOSITORY,
    lock_with_tidegate,
    parse_options,
    print_table,
    start_afresh,
    succeeds,
)

WANTED_SHARE = 0.99

Entries = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Outcome:
    ours: Entries
    npms: Entries
    is_accepted: bool
    is_listed_cleanly: bool

    def share(self) -> float:
        """Of the name@version pairs in either lockfile, those that are in both."""
        ours, npms = pairs(self.ours), pairs(self.npms)
        return len(ours & npms) / len(ours | npms)

    def passes(self) -> bool:
        return self.share() >= WANTED_SHARE and self.is_accepted and self.is_listed_cleanly

    def cells(self) -> list[str]:
        same = sum(self.ours.get(path) == entry for path, entry in self.npms.items())
        return [
            str(len(pairs(self.npms))),
            f"{self.share():.1%}",
            f"{same} of {len(self.npms)}",
            "accepts" if self.is_accepted else "REFUSES",
            "clean" if self.is_listed_cleanly else "NOT CLEAN",
        ]


def projects() -> dict[str, Path]:
    manifests = sorted((REPOSITORY / "testdata/npm-projects").glob("*.json"))
    web_app = REPOSITORY / "bench/workloads/web-app/package.json"
    return {"web-app": web_app} | {manifest.stem: manifest for manifest in manifests}


def read_entries(folder: Path) -> Entries:
    entries: Entries = json.loads((folder / "package-lock.json").read_text())["packages"]
    for entry in entries.values():
        entry.pop("resolved", None)
    return entries


def pairs(entries: Entries) -> set[tuple[str, str]]:
    return {
        (entry.get("name", path.rpartition("node_modules/")[2]), entry["version"])
        for path, entry in entries.items()
        if path and "version" in entry
    }


def compare(name: str, manifest: Path, options: argparse.Namespace) -> Outcome | None:
    work: Path = options.work
    ours, npms = work / "tidegate" / name, work / "npm" / name
    npm = ["npm", f"--cache={work / 'npm-cache'}", "--prefer-offline", "--ignore-scripts"]
    npm += ["--no-audit", "--no-fund", "--no-update-notifier"]
    is_resolved = (npms / "package-lock.json").exists()
    if not is_resolved or (npms / "package.json").read_text() != manifest.read_text():
        start_afresh(manifest, npms / "package.json")
        if not succeeds(npms, *npm, "install", "--package-lock-only"):
            return None
    start_afresh(manifest, ours / "package.json")
    if not lock_with_tidegate(ours, options):
        return None
    outcome = Outcome(
        read_entries(ours),
        read_entries(npms),
        succeeds(ours, *npm, "ci", f"--dry-run={not options.install}".lower()),
        succeeds(ours, *npm, "ls", "--all", f"--package-lock-only={not options.install}".lower()),
    )
    shutil.rmtree(ours / "node_modules", ignore_errors=True)
    return outcome


def main() -> int:
    known = projects()
    parser = argparse.ArgumentParser(prog="compare-with-npm", description=__doc__)
    parser.add_argument("--install", action="store_true", help="run `npm ci` itself, not a dry run")
    options = parse_options(parser, known)
    columns = ["pairs", "equal pairs", "identical entries", "`npm ci`", "`npm ls --all`"]
    return print_table(columns, options.names, lambda name: compare(name, known[name], options))


if __name__ == "__main__":
    sys.exit(main())

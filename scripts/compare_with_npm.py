"""Resolves real projects with tidegate and with npm, against the machine's own registry."""

import argparse
import json
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
WANTED_SHARE = 0.99

Entries = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Outcome:
    project: str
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

    def row(self) -> str:
        same = sum(self.ours.get(path) == entry for path, entry in self.npms.items())
        cells = [
            self.project,
            str(len(pairs(self.npms))),
            f"{self.share():.1%}",
            f"{same} of {len(self.npms)}",
            "accepts" if self.is_accepted else "REFUSES",
            "clean" if self.is_listed_cleanly else "NOT CLEAN",
        ]
        return f"| {' | '.join(cells)} |"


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


def succeeds(folder: Path, *command: str | Path) -> bool:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        tail = "\n".join((done.stderr or done.stdout).splitlines()[-25:])
        print(f"{' '.join(map(str, command))} failed in {folder}:\n{tail}", file=sys.stderr)
    return done.returncode == 0


def write_policy(home: Path) -> None:
    """Holds nothing back, so that tidegate sees the releases that npm sees."""
    defaults = tomllib.loads((REPOSITORY / "allowlists/policy.toml").read_text())["rules"]
    rules = [f'{rule} = "warn"\n' for rule, verdict in defaults.items() if verdict == "review"]
    home.mkdir(parents=True, exist_ok=True)
    (home / "policy.toml").write_text(
        "version = 1\n[gate]\nmin_release_age_days = 0\n[rules]\n" + "".join(rules)
    )


def start_afresh(folder: Path, manifest: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shutil.copy(manifest, folder / "package.json")


def compare(name: str, manifest: Path, options: argparse.Namespace) -> Outcome | None:
    work: Path = options.work.resolve()
    ours, npms = work / "tidegate" / name, work / "npm" / name
    npm = ["npm", f"--cache={work / 'npm-cache'}", "--prefer-offline", "--ignore-scripts"]
    npm += ["--no-audit", "--no-fund", "--no-update-notifier"]
    is_resolved = (npms / "package-lock.json").exists()
    if not is_resolved or (npms / "package.json").read_text() != manifest.read_text():
        start_afresh(npms, manifest)
        if not succeeds(npms, *npm, "install", "--package-lock-only"):
            return None
    start_afresh(ours, manifest)
    if not succeeds(ours, options.tidegate.resolve(), "--home", work / "home", "lock", ours):
        return None
    outcome = Outcome(
        name,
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
    parser.add_argument("names", nargs="*", metavar="PROJECT", help=", ".join(known))
    parser.add_argument("--install", action="store_true", help="run `npm ci` itself, not a dry run")
    parser.add_argument("--work", type=Path, default=REPOSITORY / "build/compare-with-npm")
    parser.add_argument("--tidegate", type=Path, default=REPOSITORY / "build/tidegate")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no such project: {', '.join(sorted(unknown))}")
    if not options.tidegate.exists():
        parser.error(f"{options.tidegate} does not exist; build it, or give --tidegate")
    write_policy(options.work / "home")

    print("| project | pairs | equal pairs | identical entries | `npm ci` | `npm ls --all` |")
    print("|---" * 6 + "|")
    all_pass = True
    for name in options.names or known:
        outcome = compare(name, known[name], options)
        print(outcome.row() if outcome else f"| {name} | not resolved | | | | |", flush=True)
        all_pass = all_pass and outcome is not None and outcome.passes()
    return 0 if all_pass else 1


if __name__ == "__main__":
    sys.exit(main())

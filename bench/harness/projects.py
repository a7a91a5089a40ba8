"""Tries real projects as a new user would: no policy, no decisions and no file edited."""

import argparse
import json
import shlex
import shutil
import subprocess
import tomllib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .process import Command, note
from .report import table

_BENCH = Path(__file__).parent.parent
_WAITS_FOR_REVIEW = 3


@dataclass
class Trial:
    """One project, in its own copy of a home that has only the runtime."""

    program: Path
    folder: Path
    minutes: int
    needs: list[str] = field(default_factory=list)

    def run(self, *arguments: str) -> tuple[int | None, str]:
        """The exit status, or None if time ran out, and what went to stdout."""
        line = [str(self.program), "--home", str(self.folder / "home"), *arguments]
        with (self.folder / "log").open("a") as log:
            print("$", shlex.join(arguments), file=log, flush=True)
            try:
                done = subprocess.run(
                    line,
                    cwd=self.folder / "project",
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                    errors="replace",
                    timeout=self.minutes * 60,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                return None, ""
            log.write(done.stdout)
        return done.returncode, done.stdout

    def build(self) -> tuple[int | None, dict[str, Any]]:
        status, output = self.run("--json", "build", ".")
        return status, json.loads(output or "{}")


def _describe_build(status: int | None, report: dict[str, Any]) -> str:
    if status == 0:
        return "builds"
    rules = Counter(
        finding["rule"]
        for package in report.get("packages", [])
        for finding in package["findings"]
        if finding["verdict"] not in ("allow", "warn")
    )
    found = ", ".join(f"{count} `{rule}`" for rule, count in rules.most_common())
    return found or _describe_failure(status)


def _describe_failure(status: int | None) -> str:
    return "out of time" if status is None else f"exit {status}"


def _try_project(trial: Trial, tests: dict[str, str] | None) -> tuple[str, int, str]:
    """What the first build gave, how many names were held, and how the tests ended."""
    status, report = trial.build()
    first = _describe_build(status, report)
    held = {each["name"] for each in report.get("packages", []) if each["verdict"] == "review"}
    if status == _WAITS_FOR_REVIEW:
        trial.needs.append("review baseline")
        # A benchmark asks no site but the machine's registries.
        _, output = trial.run("--json", "review", "baseline", "--no-downloads")
        held |= {each["name"] for each in json.loads(output or "{}").get("decisions", [])}
        status, report = trial.build()
    if status != 0:
        return first, len(held), f"no image: {_describe_build(status, report)}"
    if tests is None:
        return first, len(held), "not run"
    options = tests.get("options", "")
    if options:
        trial.needs.append(options)
    status, _ = trial.run("run", ".", *options.split(), "--", "sh", "-ec", tests["test"])
    return first, len(held), "pass" if status == 0 else _describe_failure(status)


def _home_with_runtime(program: Path, work: Path) -> Path:
    home, empty = work / "home", work / "empty"
    empty.mkdir(parents=True, exist_ok=True)
    (empty / "package.json").write_text("{}")
    (empty / "requirements.txt").write_text("")
    Command([program, "--home", home, "run", empty, "--", "true"]).run()
    return home


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/projects", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one checkout in each subfolder")
    parser.add_argument("names", nargs="*", help="try only these")
    parser.add_argument("--work", type=Path, default=_BENCH.parent / "build/projects")
    parser.add_argument("--tidegate", type=Path, default=_BENCH.parent / "build/tidegate")
    parser.add_argument("--minutes", type=int, default=60, help="the limit for each command")
    parser.add_argument("--no-tests", action="store_true", help="stop after building")
    parser.add_argument("--keep-homes", action="store_true", help="they take gigabytes each")
    options = parser.parse_args()
    program, work = options.tidegate.resolve(), options.work.resolve()
    tests = tomllib.loads((_BENCH / "workloads/projects.toml").read_text())
    home = _home_with_runtime(program, work)

    rows = []
    for name in options.names or sorted(p.name for p in options.folder.iterdir() if p.is_dir()):
        trial = Trial(program, work / "trials" / name, options.minutes)
        shutil.rmtree(trial.folder, ignore_errors=True)
        shutil.copytree(options.folder / name, trial.folder / "project", symlinks=True)
        # Unlike copytree, cp keeps the holes in a snapshot's gigabytes.
        Command(["cp", "-a", home, trial.folder / "home"]).run()
        first, held, tested = _try_project(trial, None if options.no_tests else tests.get(name))
        if not options.keep_homes:
            shutil.rmtree(trial.folder / "home")
        between = ", ".join(f"`{command}`" for command in trial.needs)
        rows.append([name, first, str(held), between, tested])
        note(" | ".join(rows[-1]))

    print(table(["project", "first try", "names held", "needs", "tests"], rows))
    print(
        f"\nOf {len(rows)}, {sum(row[1] == 'builds' for row in rows)} build at the first try, and "
        f"{sum(row[4] == 'pass' for row in rows)} pass their tests. They hold "
        f"{sum(int(row[2]) for row in rows)} names. Each one's log is in {work / 'trials'}."
    )


if __name__ == "__main__":
    main()

"""Counts the honest updates in real projects' history that the code rules hold."""

import argparse
import random
import sys
from pathlib import Path

from ..folders import make_empty, remove
from ..nginx import Server
from ..process import BenchError, Command, note
from ..report import table
from .choice import HALVES, Update, choose
from .download import download, read_index
from .judge import LOADING_RULES, READING_RULES, Judge, Outcome, serving, stands_alone

_BUILD = Path(__file__).parents[3] / "build"


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/updates", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="holds one git clone, with its history, in each subfolder")
    add("--work", type=Path, default=_BUILD / "updates", help="keeps the archives for later runs")
    add("--tidegate", type=Path, default=_BUILD / "tidegate")
    add("--count", type=int, default=1050, help="how many updates the first run chooses")
    add("--half", choices=HALVES, help="judge only this half")
    add("--load", type=int, default=0, metavar="N", help="also load N of each half in microVMs")
    add("--home", type=Path, help="start from a copy of this home, which has the runtime")
    add("--port", type=int, default=14873)
    return parser.parse_args()


def _sample(read: list[Outcome], half: Path, count: int) -> list[Update]:
    able = [each.update for each in read if not each.holding() and not each.failure]
    able = [update for update in able if stands_alone(update, half)]
    return random.Random(0).sample(able, min(count, len(able)))


def _row(title: str, outcomes: list[Outcome], rules: set[str]) -> list[str]:
    judged = [each for each in outcomes if not each.failure]
    held = sum(bool(each.holding(rules)) for each in judged)
    python = sum(each.update.ecosystem == "pypi" for each in judged)
    return [
        title,
        f"{len(judged)} ({len(judged) - python} npm, {python} PyPI)",
        f"{held} ({held / max(len(judged), 1):.2%})",
        str(sum(bool(each.holding()) and not each.holding(rules) for each in judged)),
        str(len(outcomes) - len(judged)),
    ]


def _details(title: str, outcomes: list[Outcome], rules: set[str]) -> list[str]:
    lines = []
    for each in outcomes:
        if each.failure:
            lines.append(f"- {title}: {each.update} was not judged: {each.failure}")
        for finding in each.holding(rules):
            message = finding["message"].partition("\n")[0]
            lines.append(f"- {title}: {each.update}: `{finding['rule']}`: {message}")
    return lines


def main() -> None:
    options = _parse()
    work: Path = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "unavailable.txt").exists():
        clones = sorted(path for path in options.folder.iterdir() if path.is_dir())
        download(choose(clones, options.count), work)

    scratch = make_empty(work / f"run-{options.port}")
    server = Server(scratch / "nginx", options.port)
    results = []
    for name in [options.half] if options.half else HALVES:
        half, home = work / name, make_empty(scratch / "home")
        if options.home:
            Command(["cp", "-aT", options.home, home]).run()
        judge = Judge(options.tidegate.resolve(), home, server.url)
        with serving(half, server, scratch / "registry"):
            note(f"Reading the {name} half")
            read = judge.read(read_index(half))
            results.append((f"{name}, read", read, READING_RULES))
            if options.load:
                note(f"Loading {options.load} of the {name} half")
                loaded = judge.load(_sample(read, half, options.load))
                results.append((f"{name}, loaded", loaded, LOADING_RULES))
    remove(scratch)

    header = ["half", "updates judged", "held for their code", "held by other rules", "not judged"]
    print(table(header, [_row(*result) for result in results]))
    unavailable = len((work / "unavailable.txt").read_text().splitlines())
    print(f"\n{unavailable} more were chosen, but lack an archive or a wheel for the image.\n")
    print(*(line for result in results for line in _details(*result)), sep="\n")


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench/updates: {error}")

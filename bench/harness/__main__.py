"""The command line: prepares what all suites share, then runs those asked for."""

import argparse
import fcntl
import shutil
import signal
import sys
from pathlib import Path

from . import nginx, report, suites
from .context import Context
from .process import BenchError, note
from .workload import Workload

BENCH = Path(__file__).resolve().parent.parent
BUILD = BENCH.parent / "build"


def parse_arguments() -> argparse.Namespace:
    known = suites.names()
    parser = argparse.ArgumentParser(prog="bench/run", allow_abbrev=False)
    option = parser.add_argument
    option("suites", nargs="*", metavar="SUITE", help=f"{', '.join(known)} (default: all)")
    option("--repeats", type=int, default=3, metavar="N", help="runs per figure (default: 3)")
    option("--work", type=Path, default=BUILD / "bench", metavar="DIR", help="default: build/bench")
    option(
        "--tidegate",
        type=Path,
        default=BUILD / "tidegate",
        metavar="PATH",
        help="time this binary, and skip scripts/setup",
    )
    option("--port", type=int, default=14873, metavar="N", help="the registry's (default: 14873)")
    arguments = parser.parse_intermixed_args()
    for name in arguments.suites:
        if name not in known:
            parser.error(f"there is no suite '{name}'; choose from {', '.join(known)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if shutil.which(arguments.tidegate.resolve()) is None:
        parser.error(f"{arguments.tidegate} is not a program")
    arguments.suites = arguments.suites or known
    return arguments


def run_suites(arguments: argparse.Namespace, work: Path) -> None:
    workload = Workload(BENCH / "workloads/web-app")
    server = nginx.Server(work / "nginx", arguments.port)
    context = Context(work, workload, server, arguments.tidegate.resolve(), arguments.repeats)
    print(report.machine(work), flush=True)
    for name in arguments.suites:
        print(f"\n## {name}\n\n{suites.run_suite(name, context)}", flush=True)


def main() -> int:
    arguments = parse_arguments()
    # Unwinding, unlike these signals' default action, stops nginx.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    try:
        for program in ("nginx", "node", "npm", "time", "mkfs.erofs", "fsck.erofs"):
            if shutil.which(program) is None:
                raise BenchError(f"{program} is missing; run `scripts/setup bench`")
        work = arguments.work.resolve()
        work.mkdir(parents=True, exist_ok=True)
        with (work / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BenchError(f"another run is using {work}") from None
            run_suites(arguments, work)
    except (BenchError, OSError) as error:
        note(f"error: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""From package.json to a lockfile."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from .. import registry, report
from ..context import Context
from ..folders import make_empty, remove
from ..peers import RECIPES, Peer
from ..process import BenchError, Command, note
from ..tidegate import HOLD_NOTHING_BACK
from ..timing import timed

_POLICY = 'version = 1\n[npm]\nregistry = "{url}"\n' + HOLD_NOTHING_BACK
#: Any age makes bun read full packuments, for their dates. One second holds nothing back.
_AGE_CHECK = "--minimum-release-age=1"
_CACHED_TARGET_SECONDS = 0.07


@dataclass(frozen=True)
class Timing:
    samples: list[float]
    #: The paths that the registry served to the last run.
    served: list[str]

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def archives(self) -> int:
        return sum(path.endswith(".tgz") for path in self.served)

    def describe(self) -> list[str]:
        fetched = f"{len(self.served) - self.archives} packuments, {self.archives} archives"
        return [report.seconds(self.samples), fetched]


def require_dependencies(lockfile: Path) -> None:
    manifest = json.loads((lockfile.parent / "package.json").read_text())
    text = lockfile.read_text()
    if missing := [name for name in manifest["dependencies"] if f'{name}": ' not in text]:
        raise BenchError(f"{lockfile} lacks {', '.join(missing)}")


def time_state(
    context: Context, command: Command, lockfile: Path, removed: Sequence[Path]
) -> Timing:
    served: list[str] = []

    def check() -> None:
        require_dependencies(lockfile)
        served[:] = context.registry.take_requests()

    lockfiles = [lockfile, lockfile.parent / "package-lock.json"]
    return Timing(timed(command, [*lockfiles, *removed], check, context.repeats), served)


def supply_archives(context: Context, lock: Command, removed: Sequence[Path]) -> None:
    """Has the registry serve the releases whose code is read, and those they are compared with.

    `lock` only mentions an archive that it cannot fetch, so a gap would pass for speed.
    """
    supplied: set[str] = set()
    while True:
        for path in removed:
            remove(path)
        context.registry.take_requests()
        lock.run()
        absent = context.registry.take_requests(HTTPStatus.NOT_FOUND)
        missing = {path for path in absent if path.endswith(".tgz")}
        if not missing:
            return
        if missing <= supplied:
            raise BenchError(f"the loopback registry lacks {min(missing)}")
        registry.add_archives(context.work, missing)
        supplied |= missing


def run(context: Context) -> str:
    folder = make_empty(context.work / "suites" / "resolve")
    home, project, policy = folder / "home", folder / "project", folder / "policy.toml"
    policy.write_text(_POLICY.format(url=context.registry.url))
    context.workload.copy_to(project, context.registry.url)
    line: list[str | Path] = [context.tidegate, "--home", home, "--policy", policy, "lock"]
    lock, lockfile = (
        Command(line, project, context.environment(folder)),
        project / "package-lock.json",
    )
    bun = Peer(context, next(each for each in RECIPES if each.name == "bun"), folder / "bun")
    install = bun.command("install", "--lockfile-only", _AGE_CHECK)
    supply_archives(context, lock, [home, lockfile])

    note("Resolving with tidegate and bun")
    cold, empty, cached = (
        time_state(context, lock, lockfile, removed)
        for removed in ([home], [home / "metadata"], [])
    )
    if empty.archives or cached.served:
        raise BenchError("tidegate fetched again what its home had kept")
    bun_empty, bun_cached = (
        time_state(context, install, bun.project / "bun.lock", removed)
        for removed in ([bun.cache], [])
    )
    rows = [
        [state, *ours.describe(), *theirs.describe(), f"{ours.median / theirs.median:.2f}", target]
        for state, ours, theirs, target in (
            ("fully cold home", cold, bun_empty, "ratio at most 1"),
            ("no metadata, code already read", empty, bun_empty, "ratio at most 1"),
            ("metadata cached", cached, bun_cached, f"under {_CACHED_TARGET_SECONDS} s"),
        )
    ]
    header = [
        "",
        "`tidegate lock`",
        "fetched",
        f"bun {bun.version()}",
        "fetched",
        "ratio",
        "target",
    ]
    caption = f"bun runs `install --lockfile-only {_AGE_CHECK}`, and reads no package's code."
    return f"{report.table(header, rows)}\n\n{caption}"

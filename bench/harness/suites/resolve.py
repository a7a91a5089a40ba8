"""From package.json to a lockfile."""

import json
from pathlib import Path

from .. import report
from ..context import Context
from ..folders import make_empty
from ..peers import RECIPES, Peer
from ..process import BenchError, Command, note
from ..tidegate import HOLD_NOTHING_BACK
from ..timing import timed

_POLICY = 'version = 1\n[npm]\nregistry = "{url}"\n' + HOLD_NOTHING_BACK


def require_dependencies(lockfile: Path) -> None:
    manifest = json.loads((lockfile.parent / "package.json").read_text())
    text = lockfile.read_text()
    if missing := [name for name in manifest["dependencies"] if f'{name}": ' not in text]:
        raise BenchError(f"{lockfile} lacks {', '.join(missing)}")


def time_tool(command: Command, lockfile: Path, cache: Path, repeats: int) -> list[str]:
    lockfiles = [lockfile, lockfile.parent / "package-lock.json"]
    return [
        report.seconds(timed(command, removed, lambda: require_dependencies(lockfile), repeats))
        for removed in ([*lockfiles, cache], lockfiles)
    ]


def run(context: Context) -> str:
    folder = make_empty(context.work / "suites" / "resolve")
    home, project = make_empty(folder / "home"), folder / "project"
    (home / "policy.toml").write_text(_POLICY.format(url=context.registry.url))
    context.workload.copy_to(project, context.registry.url)
    lock = Command([context.tidegate, "--home", home, "lock"], project, context.environment(home))
    bun = Peer(context, next(each for each in RECIPES if each.name == "bun"), folder / "bun")
    install = bun.command("install", "--lockfile-only")

    note("Resolving with tidegate and bun")
    repeats = context.repeats
    ours = time_tool(lock, project / "package-lock.json", home / "metadata", repeats)
    buns = time_tool(install, bun.project / "bun.lock", bun.cache, repeats)
    rows = [["`tidegate lock`", *ours], [f"bun {bun.version()} `install --lockfile-only`", *buns]]
    return report.table(["command", "empty cache", "metadata cached"], rows)

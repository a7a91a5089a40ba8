"""Checks that a tool really installed a workload."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from .process import BenchError
from .workload import Release, Workload


@dataclass(frozen=True)
class Installed:
    releases: int
    files: int


def check(tool: str, node_modules: Path, workload: Workload) -> Installed:
    """Fails unless the tree, hoisted or linked, holds exactly the lockfile's versions."""
    releases: set[Release] = set()
    files = 0
    for name, _, entries in os.walk(node_modules):
        folder = Path(name)
        files += sum(not (folder / entry).is_symlink() for entry in entries)
        parent = folder.parent.parent if folder.parent.name.startswith("@") else folder.parent
        if parent.name == "node_modules" and "package.json" in entries:
            manifest = json.loads((folder / "package.json").read_bytes())
            releases.add(Release(manifest.get("name"), manifest.get("version")))
    for problem, found in (
        ("did not install", workload.required - releases),
        ("installed, though the lockfile does not pin it,", releases - workload.installable),
    ):
        if found:
            raise BenchError(f"{tool} {problem} {', '.join(sorted(map(str, found)))}")
    return Installed(len(releases), files)

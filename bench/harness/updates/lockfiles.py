"""Reads which registry releases a git repository pinned on a given day."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ..process import Command


class Pin(NamedTuple):
    ecosystem: str
    name: str
    version: str


_Releases = Iterator[tuple[str, str]]
_NPM_NAME = r"((?:@[\w.-]+/)?[\w.-]+)"
_FINAL_VERSION = re.compile(r"\d+(\.\d+)*")


def _package_lock(text: str) -> _Releases:
    for path, entry in json.loads(text).get("packages", {}).items():
        if "integrity" in entry and not entry.get("resolved", "").startswith(("git", "file")):
            yield entry.get("name", path.rpartition("node_modules/")[2]), entry["version"]


def _pnpm_lock(text: str) -> _Releases:
    entry = rf"^  '?/?{_NPM_NAME}[@/](\d[\w.-]*?)(?:[_(].*)?'?:\n    resolution: {{integrity"
    yield from re.findall(entry, text, re.MULTILINE)


def _yarn_lock(text: str) -> _Releases:
    yield from re.findall(rf'^  resolution: "{_NPM_NAME}@npm:([^"]+)"', text, re.MULTILINE)
    classic = rf'^  version "(.+)"\n  resolved "https://[^/]+/{_NPM_NAME}/-/'
    yield from ((name, version) for version, name in re.findall(classic, text, re.MULTILINE))


def _bun_lock(text: str) -> _Releases:
    yield from re.findall(rf': \["{_NPM_NAME}@(\d[^"]*)", "",', text)


def _python_lock(text: str) -> _Releases:
    packages: list[dict[str, Any]] = tomllib.loads(text).get("package", [])
    for package in packages:
        # Poetry gives no source for the default index, and uv gives `registry`.
        if "source" not in package or "registry" in package["source"]:
            yield package["name"], package["version"]


def _requirements(text: str) -> _Releases:
    yield from re.findall(r"^([\w.-]+)(?:\[.*\])?==([\w.]+)(?![\w.*])", text, re.MULTILINE)


_READERS: dict[str, tuple[str, Callable[[str], _Releases]]] = {
    "package-lock.json": ("npm", _package_lock),
    "pnpm-lock.yaml": ("npm", _pnpm_lock),
    "yarn.lock": ("npm", _yarn_lock),
    "bun.lock": ("npm", _bun_lock),
    "uv.lock": ("pypi", _python_lock),
    "poetry.lock": ("pypi", _python_lock),
    "*requirements*.txt": ("pypi", _requirements),
    "requirements/*.txt": ("pypi", _requirements),
}


def pins_on(clone: Path, day: date) -> set[Pin]:
    """The final releases in lockfiles at most one folder down; deeper ones are mostly fixtures."""

    def git(*arguments: str) -> str:
        return Command(["git", "-C", clone, *arguments]).run()

    commit = git("rev-list", "-1", "--first-parent", f"--before={day}T00:00:00Z", "HEAD")
    pins = set()
    for path in git("ls-tree", "-r", "--name-only", commit).splitlines() if commit else []:
        for pattern, (ecosystem, read) in _READERS.items():
            if path.count("/") <= 1 and PurePosixPath(path).match(pattern):
                for name, version in read(git("show", f"{commit}:{path}")):
                    if ecosystem == "pypi":
                        name = re.sub(r"[-_.]+", "-", name).lower()
                    if _FINAL_VERSION.fullmatch(version):
                        pins.add(Pin(ecosystem, name, version))
    return pins


def last_day(clone: Path) -> date:
    return date.fromisoformat(Command(["git", "-C", clone, "log", "-1", "--format=%cs"]).run())

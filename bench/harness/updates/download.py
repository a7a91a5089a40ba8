"""Downloads both releases of each update with npm and pip. Nothing in them is run.

HALF/index.tsv             ecosystem, name, old and new version, old and new archive
HALF/npm/NAME/full.json    the packument, cut down to the two versions
HALF/npm/NAME/-/*.tgz
HALF/pypi/NAME.json        the project's page, cut down to the two wheels
HALF/pypi/*.whl
"""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from .. import python_index, python_tools
from ..folders import make_empty, remove
from ..npm_cache import NpmCache
from ..process import BenchError, Command, note
from ..workload import Release
from .choice import HALVES, Update

_BATCH = 16


def _in_batches(releases: Sequence[str], fetch: Callable[[Sequence[str]], object]) -> None:
    """A client gives up at the first release that it cannot get, so a failed batch is halved."""

    def attempt(batch: Sequence[str]) -> None:
        try:
            fetch(batch)
        except BenchError:
            if len(batch) == 1:
                note(f"  not available: {batch[0]}")
            else:
                attempt(batch[: len(batch) // 2])
                attempt(batch[len(batch) // 2 :])

    for start in range(0, len(releases), _BATCH):
        attempt(releases[start : start + _BATCH])


def _keep_npm(update: Update, cache: NpmCache, half: Path) -> list[Path]:
    if update.name not in cache.packuments:
        return []
    packument = json.loads(cache.packuments[update.name].read_bytes())
    archives = {}
    for version in (update.old, update.new):
        integrity = packument["versions"].get(version, {}).get("dist", {}).get("integrity")
        if not integrity or (archive := cache.archive(integrity)) is None:
            return []
        archives[half / "npm" / Release(update.name, version).archive_path] = archive
    for target, archive in archives.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        os.link(archive, target)
    packument["versions"] = {v: packument["versions"][v] for v in (update.old, update.new)}
    packument["dist-tags"] = {"latest": update.new}
    (half / "npm" / update.name / "full.json").write_text(json.dumps(packument))
    return list(archives)


def _keep_wheels(update: Update, downloads: Path, half: Path) -> list[Path]:
    source = downloads / f"{update.name}.json"
    if not source.exists():
        return []
    page = json.loads(source.read_bytes())
    held = {
        entry["filename"].split("-")[1]: entry
        for entry in page["files"]
        if (downloads / entry["filename"]).exists()
    }
    if update.old not in held or update.new not in held:
        return []
    page |= {"files": [held[update.old], held[update.new]], "versions": [update.old, update.new]}
    (half / "pypi" / source.name).write_text(json.dumps(page))
    wheels = [half / "pypi" / entry["filename"] for entry in page["files"]]
    for wheel in wheels:
        os.link(downloads / wheel.name, wheel)
    return wheels


def _fetch(updates: list[Update], tools: Path, downloads: Path) -> None:
    def npm(specs: Sequence[str]) -> None:
        options = ["--ignore-scripts", "--no-update-notifier", "--prefer-offline"]
        Command(["npm", "cache", "add", *options, f"--cache={downloads}", *specs]).run()

    def pip(specs: Sequence[str]) -> None:
        python_index.download_wheels(tools, specs, downloads)

    javascript = [update for update in updates if update.ecosystem == "npm"]
    _in_batches([f"{u.name}@{v}" for u in javascript for v in (u.old, u.new)], npm)
    # pip takes one version of a name at a time.
    python = [update for update in updates if update.ecosystem == "pypi"]
    _in_batches([f"{update.name}=={update.old}" for update in python], pip)
    _in_batches([f"{update.name}=={update.new}" for update in python], pip)


def download(updates: list[Update], work: Path) -> None:
    """Writes both halves, and `unavailable.txt` for the updates that could not be had."""
    note(f"Downloading {len(updates)} updates from this machine's registries, once")
    downloads = work / "downloads"
    downloads.mkdir(exist_ok=True)
    _fetch(updates, python_tools.install(work), downloads)
    cache = NpmCache(downloads)
    unavailable = []
    for name in HALVES:
        half = make_empty(work / name)
        (half / "pypi").mkdir()
        with (half / "index.tsv").open("w") as index:
            for update in sorted(update for update in updates if update.half == name):
                if update.ecosystem == "npm":
                    archives = _keep_npm(update, cache, half)
                else:
                    archives = _keep_wheels(update, downloads, half)
                if archives:
                    print(*update, *(a.relative_to(half) for a in archives), sep="\t", file=index)
                else:
                    unavailable.append(update)
    (work / "unavailable.txt").write_text("".join(f"{update}\n" for update in unavailable))
    remove(downloads)


def read_index(half: Path) -> list[Update]:
    lines = (half / "index.tsv").read_text().splitlines()
    return [Update(*line.split("\t")[:4]) for line in lines]

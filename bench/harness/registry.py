"""Makes the static files of the loopback registry, from what npm downloads for a workload.

NAME/full.json           the packument, with publish times
NAME/abbreviated.json    the form that installers ask for
NAME/-/NAME-VERSION.tgz  the archives that Linux x86-64 installs
"""

import json
import shutil
from pathlib import Path
from typing import Any

from .folders import make_empty, make_once, remove
from .npm_cache import NpmCache
from .process import BenchError, Command, note
from .workload import Release, Workload

_NPM_OPTIONS = ["--ignore-scripts", "--no-audit", "--no-update-notifier", "--prefer-offline"]
_ABBREVIATED_FIELDS = {
    *("name", "version", "dist", "deprecated", "bin", "directories", "engines", "funding"),
    *("dependencies", "devDependencies", "optionalDependencies", "bundleDependencies"),
    *("peerDependencies", "peerDependenciesMeta", "acceptDependencies"),
    *("os", "cpu", "hasInstallScript", "_hasShrinkwrap"),
}


def prepare(work: Path, workload: Workload, url: str) -> Path:
    """Returns the folder to serve at `url`. Only a new workload needs the machine's registry."""
    cache = work / "downloads"
    make_once(work / "fetch", workload.fingerprint, lambda f: _download(workload, f, cache))
    inputs = f"{workload.fingerprint} {url}"
    return make_once(work / "registry", inputs, lambda f: _write(workload, NpmCache(cache), f, url))


def add_packages(work: Path, specs: list[str], url: str) -> None:
    """Adds these packages, and all that they need."""
    folder, cache = work / "registry", work / "downloads"

    def download(scratch: Path) -> None:
        note(f"Downloading {len(specs)} more packages from this machine's registry, once")
        (scratch / "package.json").write_text("{}")
        Command(["npm", "install", *specs, *_NPM_OPTIONS, f"--cache={cache}"], scratch).run()
        remove(scratch / "node_modules")

    added = Workload(make_once(work / "fetch-more", " ".join(specs), download))
    held = NpmCache(cache)
    for release in added.installable:
        _copy_archive(held, release, added.integrity[release], folder)
        if not (folder / release.name / "full.json").exists():
            write_packument(release.name, held.packuments[release.name], folder, url)


def add_archives(work: Path, paths: set[str]) -> None:
    """Adds those of the paths that are the archive of a listed release."""
    folder, cache = work / "registry", work / "downloads"
    wanted = {}
    for name in {path.partition("/-/")[0] for path in paths if path.endswith(".tgz")}:
        versions = json.loads((folder / name / "full.json").read_bytes())["versions"]
        for version, manifest in versions.items():
            if (release := Release(name, version)).archive_path in paths:
                wanted[release] = manifest["dist"]["integrity"]
    if not wanted:
        return
    note(f"Downloading {len(wanted)} earlier releases from this machine's registry, once")
    Command(["npm", "cache", "add", *map(str, wanted), f"--cache={cache}"]).run()
    held = NpmCache(cache)
    for release, integrity in wanted.items():
        _copy_archive(held, release, integrity, folder)


def _copy_archive(cache: NpmCache, release: Release, integrity: str, folder: Path) -> None:
    archive = cache.archive(integrity)
    if archive is None:
        raise BenchError(f"npm's cache lacks the archive of {release}")
    target = folder / release.archive_path
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(archive, target)


def _download(workload: Workload, scratch: Path, cache: Path) -> None:
    note(f"Downloading {workload.name}'s packages from this machine's registry, once")

    def npm(*arguments: str) -> None:
        Command(["npm", *arguments, *_NPM_OPTIONS, f"--cache={cache}"], scratch).run()

    # A fresh resolve reads full packuments, those of other platforms' packages too.
    shutil.copy(workload.manifest, scratch)
    npm("install", "--package-lock-only")
    shutil.copy(workload.lockfile, scratch)
    npm("ci")
    # What the lockfile pins but today's resolve, or this machine's C library, passed over.
    held = NpmCache(cache)
    missing = [
        str(release)
        for release, integrity in workload.integrity.items()
        if release.name not in held.packuments
        or (release in workload.installable and held.archive(integrity) is None)
    ]
    if missing:
        npm("cache", "add", *missing)
    make_empty(scratch)


def _write(workload: Workload, cache: NpmCache, folder: Path, url: str) -> None:
    note("Writing the loopback registry")
    for release, integrity in workload.integrity.items():
        if release.name not in cache.packuments:
            raise BenchError(f"npm's cache lacks the packument of {release.name}")
        if release in workload.installable:
            _copy_archive(cache, release, integrity, folder)
    for name, source in cache.packuments.items():
        write_packument(name, source, folder, url)


def write_packument(name: str, source: Path, folder: Path, url: str) -> None:
    packument = json.loads(source.read_bytes())
    for version, manifest in packument["versions"].items():
        manifest.setdefault("dist", {})["tarball"] = url + Release(name, version).archive_path
    (folder / name).mkdir(parents=True, exist_ok=True)
    for form, document in (("full", packument), ("abbreviated", _abbreviate(packument))):
        text = json.dumps(document, separators=(",", ":"))
        (folder / name / f"{form}.json").write_text(text)


def _abbreviate(packument: dict[str, Any]) -> dict[str, Any]:
    versions = {}
    for version, manifest in packument["versions"].items():
        versions[version] = {k: v for k, v in manifest.items() if k in _ABBREVIATED_FIELDS}
        if any(
            s in (manifest.get("scripts") or {}) for s in ("preinstall", "install", "postinstall")
        ):
            versions[version]["hasInstallScript"] = True
    short = {"name": packument["name"], "dist-tags": packument["dist-tags"], "versions": versions}
    if modified := packument.get("time", {}).get("modified"):
        short["modified"] = modified
    return short

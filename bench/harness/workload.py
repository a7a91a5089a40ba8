"""A project to install, and what its lockfile pins."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple


class Release(NamedTuple):
    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def archive_path(self) -> str:
        return f"{self.name}/-/{self.name.rpartition('/')[2]}-{self.version}.tgz"


def _pins(lockfile: dict[str, Any]) -> Iterator[tuple[Release, dict[str, Any]]]:
    for path, entry in lockfile["packages"].items():
        if "integrity" in entry:
            name = entry.get("name", path.rpartition("node_modules/")[2])
            yield Release(name, entry["version"]), entry


def _admits(entry: dict[str, Any], key: str, value: str) -> bool:
    listed = entry.get(key, [])
    wanted = [item for item in listed if not item.startswith("!")]
    return f"!{value}" not in listed and (not wanted or value in wanted)


class Workload:
    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.manifest = folder / "package.json"
        self.lockfile = folder / "package-lock.json"
        text = self.lockfile.read_bytes()
        self.fingerprint = hashlib.sha256(self.manifest.read_bytes() + text).hexdigest()
        pins = dict(_pins(json.loads(text)))
        #: Each release's hash, for every platform.
        self.integrity: dict[Release, str] = {r: entry["integrity"] for r, entry in pins.items()}
        #: For Linux x86-64 with any C library: some tools install musl's packages too.
        self.installable = {
            release
            for release, entry in pins.items()
            if _admits(entry, "os", "linux") and _admits(entry, "cpu", "x64")
        }
        #: For Linux x86-64 with glibc.
        self.required = {r for r in self.installable if _admits(pins[r], "libc", "glibc")}

    def copy_to(self, folder: Path, registry_url: str) -> None:
        """Adds the `resolved` URLs that most lockfiles have, which spare npm the packuments."""
        folder.mkdir(parents=True, exist_ok=True)
        manifest = json.loads(self.manifest.read_bytes())
        lockfile = json.loads(self.lockfile.read_bytes())
        (folder / self.manifest.name).write_text(json.dumps(manifest, indent=2) + "\n")
        for release, entry in _pins(lockfile):
            entry["resolved"] = registry_url + release.archive_path
        (folder / self.lockfile.name).write_text(json.dumps(lockfile, indent=2) + "\n")

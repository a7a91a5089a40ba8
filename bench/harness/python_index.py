"""Makes the static files of the loopback Python index, from what pip downloads for a workload.

simple/NAME/index.json   every file that the real index lists, as PEP 691 JSON
files/WHEEL              the wheels that the image installs
files/WHEEL.metadata     their METADATA (PEP 658), also for the release's other wheels
"""

import base64
import hashlib
import json
import os
import random
import zipfile
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from . import python_tools
from .folders import make_empty, make_once
from .process import BenchError, Command, note

#: A generated package, for the memory that a large wheel takes.
LARGE_PACKAGE = "large-wheel"
LARGE_BYTES = 2_000_000_000


def prepare(work: Path, requirements: Path, url: str) -> Path:
    """Returns the folder to serve at `url`. Only a new workload needs the machine's index."""
    tools, inputs = python_tools.install(work), requirements.read_text()
    real = make_once(work / "python-fetch", inputs, lambda f: _download(tools, requirements, f))
    large = make_once(work / "python-large", str(LARGE_BYTES), _generate)
    return make_once(work / "python-index", inputs + url, lambda f: write([real, large], f, url))


def add_wheels(work: Path, paths: set[str]) -> None:
    """Adds the wheels among the paths."""
    names = {Path(path).name for path in paths if path.endswith(".whl")}
    if not names:
        return
    note(f"Downloading {len(names)} earlier releases from this machine's index, once")
    folder = make_empty(work / "python-earlier")
    for name in names:
        download_wheels(python_tools.install(work), ["==".join(_release_of(name))], folder)
    for wheel in folder.glob("*.whl"):
        wheel.rename(work / "python-index/files" / wheel.name)


def _download(tools: Path, requirements: Path, folder: Path) -> None:
    note(f"Downloading {requirements.parent.name}'s wheels from this machine's index, once")
    # uv chooses, since pip would evaluate markers for the host's Python.
    resolve = Command([tools / "uv", "pip", "compile", *python_tools.UV_TARGET, "-n", requirements])
    (folder / "pins.txt").write_text(resolve.run())
    download_wheels(tools, ["--requirement=pins.txt"], folder)


def download_wheels(tools: Path, pins: Sequence[str], folder: Path) -> None:
    """Puts the image's wheel of each pin in the folder, and its project's page as NAME.json."""
    platforms = [f"manylinux_2_{minor}" for minor in range(python_tools.GLIBC_MINOR, 4, -1)]
    options = [f"--platform={platform}_x86_64" for platform in (*platforms, "manylinux2014")]
    options += [f"--python-version={python_tools.PYTHON_VERSION}", "--no-deps", "--no-cache-dir"]
    pip: list[str | Path] = [
        tools / "python",
        "-P",
        Path(__file__).with_name("recording_pip.py"),
        folder,
    ]
    Command([*pip, "download", *options, "--only-binary=:all:", *pins], folder).run()


def _generate(folder: Path) -> None:
    note(f"Generating a wheel of {LARGE_BYTES / 1e9:.0f} GB, once")
    module = LARGE_PACKAGE.replace("-", "_")
    wheel, info = folder / f"{module}-1.0-py3-none-any.whl", f"{module}-1.0.dist-info"
    # Longer than deflate's window, so that the wheel is as large as what it holds.
    block = random.Random(0).randbytes(1_000_000)
    files = {
        f"{module}/weights.bin": [block] * (LARGE_BYTES // len(block)),
        f"{info}/METADATA": [f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n".encode()],
        f"{info}/WHEEL": [b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"],
    }
    record = f"{info}/RECORD,,\n"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for path, parts in files.items():
            digest = hashlib.sha256()
            with archive.open(path, "w") as member:
                for part in parts:
                    member.write(part)
                    digest.update(part)
            encoded = base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=")
            record += f"{path},sha256={encoded},{sum(map(len, parts))}\n"
        archive.writestr(f"{info}/RECORD", record)
    with wheel.open("rb") as content:
        hashes = {"sha256": hashlib.file_digest(content, "sha256").hexdigest()}
    entry = {"filename": wheel.name, "hashes": hashes, "upload-time": "2020-01-01T00:00:00Z"}
    page = {"meta": {"api-version": "1.0"}, "name": LARGE_PACKAGE, "files": [entry]}
    (folder / f"{LARGE_PACKAGE}.json").write_text(json.dumps(page))


def _release_of(filename: str) -> tuple[str, ...]:
    return tuple(filename.lower().split("-")[:2])


def metadata_of(wheel: Path) -> bytes:
    with zipfile.ZipFile(wheel) as archive:
        (path,) = (p for p in archive.namelist() if p.partition("/")[2] == "METADATA")
        return archive.read(path)


def write(sources: list[Path], folder: Path, url: str) -> None:
    """Each source is a folder that `download_wheels` filled."""
    note("Writing the loopback index")
    if not all(any(source.glob("*.json")) for source in sources):
        raise BenchError("this machine's index does not list packages in JSON (PEP 691)")
    files = folder / "files"
    files.mkdir()
    metadata = {}
    for wheel in (wheel for source in sources for wheel in source.glob("*.whl")):
        os.link(wheel, files / wheel.name)
        metadata[_release_of(wheel.name)] = metadata_of(wheel)
    pages = [page for source in sources for page in source.glob("*.json")]

    # Young releases are loaded in a microVM, whose time says more of the machine than of the build.
    settled = (datetime.now(UTC) - timedelta(days=31)).strftime("%Y-%m-%dT%H:%M:%SZ")

    def relocated(entry: dict[str, Any]) -> dict[str, Any]:
        name = entry["filename"]
        entry = {key: value for key, value in entry.items() if not key.endswith("-metadata")}
        if name.endswith(".whl") and (text := metadata.get(_release_of(name))):
            (files / f"{name}.metadata").write_bytes(text)
            entry["core-metadata"] = {"sha256": hashlib.sha256(text).hexdigest()}
        entry["upload-time"] = min(entry.get("upload-time") or settled, settled)
        return entry | {"url": f"{url}files/{name}"}

    for source in pages:
        page = json.loads(source.read_bytes())
        page["files"] = [relocated(entry) for entry in page["files"]]
        target = folder / "simple" / source.stem / "index.json"
        target.parent.mkdir(parents=True)
        target.write_text(json.dumps(page, separators=(",", ":")))

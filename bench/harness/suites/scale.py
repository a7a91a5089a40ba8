"""How the time of a build grows with the number of packages."""

import base64
import hashlib
import io
import json
import os
import statistics
import tarfile
import zlib
from pathlib import Path
from typing import Any

from .. import registry, report
from ..context import Context
from ..folders import make_empty, make_once, remove
from ..process import Measurement, note
from ..tidegate import HOLD_NOTHING_BACK, Tidegate

_COPIES = 10
#: Each package depends on this many of those after it, as many as in the workload on average.
_FAN_OUT = 3
#: Tiny packages, which are added one after another.
_ADDED = 5


def _name(copy: int, number: int) -> str:
    return f"@generated/copy{copy}-{number}"


def _member(name: str, content: bytes) -> bytes:
    info = tarfile.TarInfo(name)
    info.size = len(content)
    return info.tobuf() + content + bytes(-len(content) % tarfile.BLOCKSIZE)


def _files_but_manifests(archive: Path) -> bytes:
    tar = io.BytesIO()
    with tarfile.open(archive) as source:
        for member in source:
            path = member.name.partition("/")[2]
            file = source.extractfile(member) if member.isfile() else None
            if file and path != "package.json" and not path.startswith("node_modules/"):
                tar.write(_member(f"package/{path}", file.read()))
    return tar.getvalue()


def _publish(folder: Path, url: str, manifest: dict[str, Any], archive: bytes) -> None:
    name = manifest["name"]
    path = f"{name}/-/{name.partition('/')[2]}-1.0.0.tgz"
    (folder / path).parent.mkdir(parents=True)
    (folder / path).write_bytes(archive)
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(archive).digest()).decode()
    packument = {
        "name": name,
        "dist-tags": {"latest": "1.0.0"},
        "versions": {"1.0.0": manifest | {"dist": {"integrity": integrity, "tarball": url + path}}},
        "time": {"1.0.0": "2020-01-01T00:00:00Z"},
    }
    (folder / name / "full.json").write_text(json.dumps(packument))


def _generate(context: Context, real: Path, folder: Path) -> None:
    note(f"Generating {_COPIES} copies of the workload's packages, once")
    releases = sorted(context.workload.required)
    for number, release in enumerate(releases):
        # The copies differ only in their last file, so what comes before is compressed once.
        shared = zlib.compressobj(wbits=31)
        start = shared.compress(_files_but_manifests(real / release.archive_path))
        needed = range(number * _FAN_OUT + 1, min((number + 1) * _FAN_OUT + 1, len(releases)))
        for copy in range(_COPIES):
            manifest = {
                "name": _name(copy, number),
                "version": "1.0.0",
                "dependencies": {_name(copy, other): "1" for other in needed},
            }
            end = _member("package/package.json", json.dumps(manifest).encode()) + bytes(1024)
            own = shared.copy()
            _publish(
                folder, context.registry.url, manifest, start + own.compress(end) + own.flush()
            )


def _generate_all(context: Context, real: Path, folder: Path) -> None:
    _generate(context, real, folder)
    for number in range(_ADDED):
        manifest = {"name": _name(_COPIES, number), "version": "1.0.0"}
        tar = _member("package/package.json", json.dumps(manifest).encode()) + bytes(1024)
        _publish(folder, context.registry.url, manifest, zlib.compress(tar, wbits=31))


def prepare(context: Context) -> Path:
    real = registry.prepare(context.work, context.workload, context.registry.url)
    inputs = f"{context.workload.fingerprint} {context.registry.url} {_ADDED}"
    return make_once(context.work / "generated", inputs, lambda f: _generate_all(context, real, f))


def _measure(context: Context, tidegate: Tidegate, copies: int) -> dict[str, list[Measurement]]:
    project = make_empty(context.work / "suites/scale")
    roots = {_name(copy, 0): "1" for copy in range(copies)}
    (project / "package.json").write_text(json.dumps({"dependencies": roots}))
    tidegate.share_runtime_with(project)
    tidegate.command("lock", project).run()
    samples: dict[str, list[Measurement]] = {"empty cache": [], "packages cached": []}
    for _ in range(context.repeats):
        remove(tidegate.home / "archives")
        for runs in samples.values():
            tidegate.remove_images()
            os.sync()
            runs.append(tidegate.command("build", "--scripts=skip", project).measure())
    added = samples["plus one package"] = []
    for number in range(_ADDED):
        tidegate.command("add", f"npm:{_name(_COPIES, number)}", "--project", project).run()
        os.sync()
        added.append(tidegate.command("build", "--scripts=skip", project).measure())
    tidegate.remove_images()
    return samples


def run(context: Context) -> str:
    tidegate = Tidegate(context, "tidegate-scale", HOLD_NOTHING_BACK)
    small, large = (_measure(context, tidegate, copies) for copies in (1, _COPIES))
    rows = []
    for state, few in small.items():
        once, tenfold = ([run.seconds for run in runs] for runs in (few, large[state]))
        growth = statistics.median(tenfold) / statistics.median(once)
        peak = report.megabytes(max(run.peak_bytes for run in large[state]))
        rows.append([state, report.seconds(once), report.seconds(tenfold), f"{growth:.1f}", peak])
    count = len(context.workload.required)
    sizes = [f"{count:,} packages", f"{count * _COPIES:,} packages"]
    return report.table(["", *sizes, "growth (target 12)", "peak memory of the larger"], rows)

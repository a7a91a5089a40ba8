"""From a lockfile to a hashed EROFS image, with scripts off."""

import os
import statistics
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Protocol

from .. import floor, installed, registry, report
from ..context import Context
from ..folders import make_empty, remove
from ..installed import Installed
from ..peers import RECIPES, Peer
from ..process import BenchError, can_trace, note
from ..tidegate import Tidegate
from ..timing import pack_and_hash


class Cache(Enum):
    COLD = "fully cold home"
    EMPTY = "empty cache"
    FULL = "packages cached"
    SAME = "nothing changed"


_WITHOUT_ARCHIVES = (Cache.COLD, Cache.EMPTY)
#: The state of bun's pipeline that each is held against, and the share of its time that is the aim.
_TARGETS = {
    Cache.COLD: (Cache.EMPTY, 1),
    Cache.EMPTY: (Cache.EMPTY, 0.4),
    Cache.FULL: (Cache.FULL, 1 / 3),
}


@dataclass(frozen=True)
class Sample:
    seconds: float
    install_seconds: float | None
    peak_bytes: int
    image_bytes: int
    tree: Installed


class Pipeline(Protocol):
    title: str
    #: In the order to run them: each leaves the cache full for the next.
    caches: tuple[Cache, ...]

    def reset(self, cache: Cache) -> None: ...
    def rehearse(self) -> None: ...
    def measure(self) -> Sample: ...


class TidegatePipeline:
    caches: tuple[Cache, ...] = tuple(Cache)

    def __init__(self, context: Context, folder: Path) -> None:
        self._workload = context.workload
        self._tidegate = Tidegate(context)
        self.title = f"tidegate {self._tidegate.version()}"
        project, self._unpacked = folder / "project", folder / "unpacked"
        context.workload.copy_to(project, context.registry.url)
        self._tidegate.share_runtime_with(project)
        self._build = self._tidegate.command("build", "--scripts=skip", project)
        self._tidegate.supply_earlier_releases(
            self._build, lambda paths: registry.add_archives(context.work, paths)
        )
        self._rehearsed: tuple[str, dict[Path, int], Installed] | None = None

    def reset(self, cache: Cache) -> None:
        if cache is Cache.SAME:
            return
        self._tidegate.remove_images()
        if self._rehearsed and any(layer.exists() for layer in self._rehearsed[1]):
            raise BenchError("`tidegate image gc` kept a layer of the last build")
        if cache in _WITHOUT_ARCHIVES:
            remove(self._tidegate.home / "archives")
        if cache is Cache.COLD:
            self._tidegate.forget_releases()

    def rehearse(self) -> None:
        image = self._build.run_on_loopback()
        self._tidegate.unpack(image, self._unpacked)
        tree = installed.check("tidegate", self._unpacked / "app/node_modules", self._workload)
        remove(self._unpacked)
        self._rehearsed = image, self._tidegate.package_layers(image), tree

    def measure(self) -> Sample:
        assert self._rehearsed
        image, layers, tree = self._rehearsed
        build = self._build.measure()
        if build.output != image:
            raise BenchError(f"tidegate built {image}, then {build.output}")
        return Sample(build.seconds, None, build.peak_bytes, sum(layers.values()), tree)


class PeerPipeline:
    caches: tuple[Cache, ...] = (Cache.EMPTY, Cache.FULL)

    def __init__(self, context: Context, peer: Peer) -> None:
        self._workload = context.workload
        self._peer = peer
        self.title = f"{peer.name} {peer.version()}"
        self._modules = peer.project / "node_modules"
        self._image = peer.project.parent / "image.erofs"
        self._install = peer.command(*peer.recipe.install)
        if peer.recipe.import_lockfile:
            peer.command(*peer.recipe.import_lockfile).run_on_loopback()
            remove(peer.project / "package-lock.json")

    def reset(self, cache: Cache) -> None:
        remove(self._modules)
        remove(self._image)
        if cache is not Cache.FULL:
            remove(self._peer.cache)

    def rehearse(self) -> None:
        self._install.run_on_loopback()

    def measure(self) -> Sample:
        install = self._install.measure()
        pack = pack_and_hash(self._modules, self._image)
        return Sample(
            install.seconds + pack.seconds,
            install.seconds,
            max(install.peak_bytes, pack.peak_bytes),
            self._image.stat().st_size,
            installed.check(self.title, self._modules, self._workload),
        )


Samples = dict[Cache, list[Sample]]


def run(context: Context) -> str:
    folder = make_empty(context.work / "suites/build")
    pipelines: list[Pipeline] = [TidegatePipeline(context, folder / "tidegate")]
    pipelines += [PeerPipeline(context, Peer(context, r, folder / r.name)) for r in RECIPES]
    for pipeline in pipelines:
        note(f"Rehearsing {pipeline.title}")
        pipeline.reset(pipeline.caches[0])
        pipeline.rehearse()

    results: dict[str, Samples] = {pipeline.title: defaultdict(list) for pipeline in pipelines}
    # Tools take turns, so that a slow spell of the machine does not fall on one of them.
    for repeat in range(1, context.repeats + 1):
        for pipeline in pipelines:
            for cache in pipeline.caches:
                sample = _take_sample(context, pipeline, cache)
                results[pipeline.title][cache].append(sample)
                progress = f"[{repeat}/{context.repeats}]"
                note(f"{progress} {pipeline.title}, {cache.value}: {sample.seconds:.2f} s")
    ours, *_, bun = results.values()
    archives = [context.work / "registry" / r.archive_path for r in context.workload.required]
    least = floor.measure(archives, ours[Cache.FULL][-1].image_bytes, folder / "floor")
    return f"{_targets(ours, bun, least)}\n\n{_table(results)}\n\n{_caption(context)}"


def _take_sample(context: Context, pipeline: Pipeline, cache: Cache) -> Sample:
    pipeline.reset(cache)
    context.registry.take_requests()
    os.sync()
    sample = pipeline.measure()
    # The registry's log shows whether the cache was really in the state that the table names.
    served = set(context.registry.take_requests())
    required = {release.archive_path for release in context.workload.required}
    fetched, expected = len(served & required), len(required) if cache in _WITHOUT_ARCHIVES else 0
    if fetched != expected:
        raise BenchError(
            f"{pipeline.title}, {cache.value}: nginx served {fetched} archives, not {expected}"
        )
    return sample


def _targets(ours: Samples, bun: Samples, least: floor.Floor) -> str:
    def median(runs: list[Sample]) -> float:
        return statistics.median(run.seconds for run in runs)

    rows = []
    for cache, (peer_cache, share) in _TARGETS.items():
        mine, theirs = median(ours[cache]), median(bun[peer_cache])
        cpu = least.write_seconds + (least.unpack_seconds if cache in _WITHOUT_ARCHIVES else 0)
        figures = [f"{mine:.2f} s", f"{theirs:.2f} s", f"{mine / theirs:.2f}", f"{share:.2f}"]
        rows.append([cache.value, *figures, f"{cpu:.2f} s"])
    rows.append(
        [Cache.SAME.value, f"{median(ours[Cache.SAME]) * 1000:.0f} ms", "", "", "50 ms", ""]
    )
    return report.table(["", "tidegate", "bun", "ratio", "target", "floor (CPU time)"], rows)


def _column(samples: Samples) -> dict[str, str]:
    cells = {}
    for cache, runs in samples.items():
        if cache is Cache.SAME:
            continue
        cells[f"image, {cache.value}"] = report.seconds([run.seconds for run in runs])
        if installs := [run.install_seconds for run in runs if run.install_seconds is not None]:
            cells[f"install alone, {cache.value}"] = report.seconds(installs)
        cells[f"peak memory, {cache.value}"] = report.megabytes(max(r.peak_bytes for r in runs))
    last = samples[Cache.FULL][-1]
    return cells | {
        "releases installed": f"{last.tree.releases:,}",
        "files installed": f"{last.tree.files:,}",
        "size of the packages' image": report.megabytes(last.image_bytes),
    }


def _table(results: dict[str, Samples]) -> str:
    columns = [_column(samples) for samples in results.values()]
    labels = [
        f"{figure}, {cache.value}"
        for figure in ("image", "install alone", "peak memory")
        for cache in (Cache.EMPTY, Cache.FULL, Cache.COLD)
    ]
    labels += [label for label in columns[0] if label not in labels]
    rows = [[label, *(column.get(label, "") for column in columns)] for label in labels]
    return report.table(["", *results], [row for row in rows if any(row[1:])])


def _caption(context: Context) -> str:
    traced = (
        "Under strace, an untimed run of each tool addressed only loopback."
        if can_trace()
        else "Not checked, since strace is missing: that the tools address nothing else."
    )
    return (
        f"`{context.workload.name}`, scripts off, from nginx on loopback. "
        f"Times are the median of {context.repeats}; memory is the highest.\n"
        "For the other tools, an image is an install, `mkfs.erofs` and SHA-256.\n"
        "tidegate's empty cache has no archives but keeps release facts; "
        "its fully cold home has neither, and reads all code. Both keep the Debian runtime.\n"
        f"With an empty cache, every archive came from loopback. {traced}"
    )

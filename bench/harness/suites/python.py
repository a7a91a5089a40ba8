"""Python: resolving, from a lockfile to a hashed image, reproducibility and a large wheel."""

import os
import shutil
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .. import python_index, report
from ..context import Context
from ..folders import make_empty, remove
from ..process import BenchError, Command, Measurement, note
from ..python_builds import Cache, TidegateBuild, UvBuild, read_pins
from ..python_tools import Uv
from ..tidegate import HOLD_NOTHING_BACK, Tidegate
from ..timing import timed

_REQUIREMENTS = Path(__file__).parents[2] / "workloads/python-data/requirements.txt"


def prepare(context: Context) -> Path:
    return python_index.prepare(context.work, _REQUIREMENTS, context.registry.url)


def run(context: Context) -> str:
    folder = make_empty(context.work / "suites/python")
    project = make_empty(folder / "project")
    shutil.copy(_REQUIREMENTS, project)
    tidegate = Tidegate(context, "tidegate-python", HOLD_NOTHING_BACK)
    tidegate.share_runtime_with(project, {"requirements.txt": ""})
    uv = Uv(context, folder / "uv")
    ours, uvs = TidegateBuild(tidegate, project), UvBuild(uv, project)
    # Resolving comes first, since it writes the lockfile that both tools then install.
    rows = _resolve(context, tidegate, uv, project)
    tidegate.supply_earlier_releases(
        tidegate.command("build", project),
        lambda paths: python_index.add_wheels(context.work, paths),
    )
    rows += _build(context, ours, uvs, len(read_pins(project)))
    _require_same_digest(context, project, ours.digest)
    large = _build_large_wheel(tidegate, project)
    return (
        f"{report.table(['', ours.title, uvs.title, 'ratio'], rows)}\n\n"
        f"`python-data`, {len(read_pins(project))} wheels, from nginx on loopback. "
        f"Times are the median of {context.repeats}; memory is the highest.\n"
        "For uv, an image is `uv pip install`, `mkfs.erofs` and SHA-256.\n"
        f"A second, empty home gave the same digest, `{ours.digest}`.\n"
        f"A wheel of {report.megabytes(python_index.LARGE_BYTES)} became an image in "
        f"{large.seconds:.1f} s and {report.megabytes(large.peak_bytes)} of memory."
    )


def _row(label: str, ours: Sequence[float], uvs: Sequence[float]) -> list[str]:
    ratio = statistics.median(ours) / statistics.median(uvs)
    return [label, report.seconds(ours), report.seconds(uvs), f"{ratio:.2f}"]


def _resolve(context: Context, tidegate: Tidegate, uv: Uv, project: Path) -> list[list[str]]:
    note("Resolving with tidegate and uv")

    def time_tool(command: Command, folder: Path, cache: Path) -> list[list[float]]:
        def check() -> None:
            if differing := read_pins(folder).items() ^ expected.items():
                raise BenchError(f"tidegate and uv differ in {sorted(differing)}")

        lockfile = folder / "pylock.toml"
        return [timed(command, r, check, context.repeats) for r in ([lockfile, cache], [lockfile])]

    compile_ = uv.pip("compile", _REQUIREMENTS, "--output-file=pylock.toml")
    compile_.run()
    expected = read_pins(uv.folder)
    uvs = time_tool(compile_, uv.folder, uv.cache)
    ours = time_tool(tidegate.command("lock", project), project, tidegate.home / "metadata")
    return list(map(_row, ("resolving, empty cache", "resolving, metadata cached"), ours, uvs))


def _build(context: Context, ours: TidegateBuild, uvs: UvBuild, wheels: int) -> list[list[str]]:
    for tool in (ours, uvs):
        note(f"Rehearsing {tool.title}")
        tool.reset(tool.caches[0])
        tool.rehearse()
    runs: dict[tuple[str, Cache], list[Measurement]] = defaultdict(list)
    # Tools take turns, so that a slow spell of the machine does not fall on one of them.
    for repeat in range(1, context.repeats + 1):
        for tool in (ours, uvs):
            for cache in tool.caches:
                sample = _take_sample(context, tool, cache, wheels)
                runs[tool.title, cache].append(sample)
                progress = f"[{repeat}/{context.repeats}]"
                note(f"{progress} {tool.title}, {cache.value}: {sample.seconds:.2f} s")

    # uv's empty cache is fully cold, and it remembers no image.
    uv_state = {Cache.COLD: Cache.EMPTY, Cache.PLUS_ONE: Cache.FULL, Cache.SAME: Cache.FULL}
    times, peaks = [], []
    for cache in Cache:
        pair = runs[ours.title, cache], runs[uvs.title, uv_state.get(cache, cache)]
        times.append(_row(f"image, {cache.value}", *([m.seconds for m in each] for each in pair)))
        highest = [report.megabytes(max(m.peak_bytes for m in each)) for each in pair]
        peaks.append([f"peak memory, {cache.value}", *highest, ""])
    return times + peaks


def _take_sample(
    context: Context, tool: TidegateBuild | UvBuild, cache: Cache, wheels: int
) -> Measurement:
    tool.reset(cache)
    context.registry.take_requests()
    os.sync()
    sample = tool.measure()
    # The index's log shows whether the cache was really in the state that the table names.
    fetched = sum(path.endswith(".whl") for path in set(context.registry.take_requests()))
    expected = wheels if cache in (Cache.COLD, Cache.EMPTY) else 0
    # A fully cold home also fetches some earlier releases.
    if fetched < expected or (fetched > expected and cache is not Cache.COLD):
        raise BenchError(
            f"{tool.title}, {cache.value}: nginx served {fetched} wheels, not {expected}"
        )
    return sample


def _require_same_digest(context: Context, project: Path, digest: str) -> None:
    note("Building in a second home, which downloads the Debian runtime again")
    remove(context.work / "tidegate-second")
    second = Tidegate(context, "tidegate-second", HOLD_NOTHING_BACK)
    # With the user's environment, since the mirror may need a proxy or a CA.
    other = Command(second.command("build", project).arguments).run()
    if other != digest:
        raise BenchError(f"one home built {digest}, and another {other}")
    remove(second.home.parent)


def _build_large_wheel(tidegate: Tidegate, project: Path) -> Measurement:
    note("Building the large wheel")
    large = make_empty(project.with_name("large"))
    (large / "requirements.txt").write_text(python_index.LARGE_PACKAGE)
    shutil.copy(project / "tidegate.lock", large)
    build = tidegate.command("build", large).measure()
    if sum(tidegate.package_layers(build.output).values()) < python_index.LARGE_BYTES:
        raise BenchError("the large wheel's layer is smaller than the wheel")
    tidegate.remove_images()
    remove(tidegate.home / "archives")
    return build

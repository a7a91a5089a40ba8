"""What one more package costs, for an image that is stored."""

import os
import statistics
from dataclasses import dataclass
from pathlib import Path

from .. import registry, report
from ..context import Context
from ..folders import make_empty, remove
from ..peers import RECIPES, Peer
from ..process import Measurement, note
from ..tidegate import Tidegate

_SPECS = (Path(__file__).parents[2] / "workloads/small-packages.txt").read_text().split()
#: So many are each added to the workload alone, and then all one after another.
_COMPARED = 10


@dataclass(frozen=True)
class Addition:
    add: Measurement
    build: Measurement
    new_share: float


def prepare(context: Context) -> Path:
    folder = registry.prepare(context.work, context.workload, context.registry.url)
    registry.add_packages(context.work, _SPECS, context.registry.url)
    return folder


class Project:
    """The workload, in a home that has built it and has seen no other package."""

    def __init__(self, context: Context, folder: Path) -> None:
        self._context, self._folder = context, folder
        self.tidegate = Tidegate(context)
        self._build = self.tidegate.command("build", "--scripts=skip", folder)
        self.restore()
        self.tidegate.share_runtime_with(folder)
        self.tidegate.supply_earlier_releases(
            self._build, lambda paths: registry.add_archives(context.work, paths)
        )
        self._layers: dict[Path, int] = {}

    def restore(self) -> None:
        self._context.workload.copy_to(self._folder, self._context.registry.url)

    def start_afresh(self) -> None:
        self.restore()
        self.tidegate.remove_images()
        self.tidegate.forget_releases()
        remove(self.tidegate.home / "archives")
        self._layers = self.tidegate.package_layers(self._build.run())

    def add(self, spec: str) -> Addition:
        add = self.tidegate.command("add", f"npm:{spec}", "--project", self._folder).measure()
        os.sync()
        build = self._build.measure()
        layers = self.tidegate.package_layers(build.output)
        new_bytes = sum(size for layer, size in layers.items() if layer not in self._layers)
        return Addition(add, build, new_bytes / sum(layers.values()))


def run(context: Context) -> str:
    folder = make_empty(context.work / "suites/add")
    project = Project(context, folder / "project")
    bun = Peer(context, next(each for each in RECIPES if each.name == "bun"), folder / "bun")
    bun.command(*bun.recipe.import_lockfile).run()
    install = bun.command(*bun.recipe.install)
    install.run()

    project.start_afresh()
    ours, buns = [], []
    for spec in _SPECS[:_COMPARED]:
        project.restore()
        ours.append(project.add(spec))
        remove(bun.project / "node_modules")
        os.sync()
        buns.append(install.measure().seconds)
        note(f"{spec}: {ours[-1].new_share:.1%} new, {ours[-1].build.seconds:.2f} s")

    project.start_afresh()
    before = project.tidegate.home_bytes()
    peak_bytes = max(project.add(spec).build.peak_bytes for spec in _SPECS)
    grown_bytes = project.tidegate.home_bytes() - before

    shares = [each.new_share for each in ours]
    rows = [
        [
            "new bytes, of the packages' layers",
            f"{statistics.median(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})",
            "10%",
        ],
        ["`tidegate build`", report.seconds([each.build.seconds for each in ours]), "bun's"],
        [f"bun {bun.version()}, install alone", report.seconds(buns), ""],
        ["`tidegate add` before it", report.seconds([each.add.seconds for each in ours]), ""],
        [f"the home's growth by {len(_SPECS)} installs", report.megabytes(grown_bytes), "400 MB"],
        ["their peak memory", report.megabytes(peak_bytes), "300 MB"],
    ]
    return report.table([f"{context.workload.name} plus one package", "", "target"], rows)

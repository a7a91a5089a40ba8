"""From pylock.toml to a hashed EROFS image, with tidegate and with uv."""

import re
import shutil
import tomllib
from enum import Enum
from pathlib import Path

from .folders import remove
from .process import BenchError, Measurement
from .python_tools import Uv
from .tidegate import Tidegate
from .timing import pack_and_hash


class Cache(Enum):
    COLD = "fully cold home"
    EMPTY = "empty cache"
    FULL = "packages cached, new image"
    PLUS_ONE = "plus one package"
    SAME = "the same packages again"


#: A small one that no other needs.
_ADDED = "requests"


def read_pins(project: Path) -> dict[str, str]:
    packages = tomllib.loads((project / "pylock.toml").read_text())["packages"]
    return {package["name"]: package["version"] for package in packages}


def _require_pins(tool: str, site_packages: Path, project: Path) -> None:
    found = {info.stem.lower().replace(".", "_") for info in site_packages.glob("*.dist-info")}
    pinned = {
        f"{name.replace('-', '_')}-{version}".replace(".", "_")
        for name, version in read_pins(project).items()
    }
    if found != pinned:
        raise BenchError(f"{tool} and the lockfile differ in {', '.join(sorted(found ^ pinned))}")


class TidegateBuild:
    #: In the order to run them: each leaves the cache full for the next.
    caches: tuple[Cache, ...] = tuple(Cache)

    def __init__(self, tidegate: Tidegate, project: Path) -> None:
        self.title = f"tidegate {tidegate.version()}"
        self.digest = ""
        self._tidegate, self._project = tidegate, project
        self._build = tidegate.command("build", project)
        self._layers: set[Path] = set()

    def reset(self, cache: Cache) -> None:
        if cache is Cache.SAME:
            return
        self._tidegate.remove_images()
        if any(layer.exists() for layer in self._layers):
            raise BenchError("`tidegate image gc` kept a layer of the last build")
        if cache is Cache.PLUS_ONE:
            self._build_smaller()
        elif cache is not Cache.FULL:
            remove(self._tidegate.home / "archives")
        if cache is Cache.COLD:
            self._tidegate.forget_releases()

    def _build_smaller(self) -> None:
        smaller = self._project.with_name("smaller")
        if not smaller.exists():
            shutil.copytree(self._project, smaller)
            requirements = smaller / "requirements.txt"
            requirements.write_text(requirements.read_text().replace(f"{_ADDED}\n", ""))
            self._tidegate.command("lock", smaller).run()
        self._tidegate.command("build", smaller).run()

    def rehearse(self) -> None:
        self.digest = self._build.run_on_loopback()
        self._layers = self._tidegate.own_layers(self.digest)
        tree = self._project.with_name("unpacked")
        self._tidegate.unpack(self.digest, tree)
        _require_pins(self.title, next(tree.glob("opt/venv/lib/*/site-packages")), self._project)
        remove(tree)

    def measure(self) -> Measurement:
        build = self._build.measure()
        if build.output != self.digest:
            raise BenchError(f"tidegate built {self.digest}, then {build.output}")
        return build


class UvBuild:
    caches: tuple[Cache, ...] = (Cache.EMPTY, Cache.FULL)

    def __init__(self, uv: Uv, project: Path) -> None:
        self.title = uv.title
        self._uv, self._project = uv, project
        self._tree, self._image = uv.folder / "site-packages", uv.folder / "image.erofs"
        self._install = uv.pip("install", f"--target={self._tree}", "-r", "pylock.toml")

    def reset(self, cache: Cache) -> None:
        remove(self._tree)
        remove(self._image)
        if cache is Cache.EMPTY:
            remove(self._uv.cache)

    def rehearse(self) -> None:
        # uv holds this line against the host's Python, even when it installs for another.
        lockfile = (self._project / "pylock.toml").read_text()
        (self._uv.folder / "pylock.toml").write_text(
            re.sub(r"(?m)^requires-python.*", "", lockfile)
        )
        self._install.run_on_loopback()

    def measure(self) -> Measurement:
        install = self._install.measure()
        pack = pack_and_hash(self._tree, self._image)
        _require_pins(self.title, self._tree, self._project)
        peak_bytes = max(install.peak_bytes, pack.peak_bytes)
        return Measurement(install.seconds + pack.seconds, peak_bytes, pack.output)

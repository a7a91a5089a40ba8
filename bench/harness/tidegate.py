"""Drives tidegate, in a home that keeps the Debian runtime from one run to the next."""

import json
import shutil
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from http import HTTPStatus
from pathlib import Path

from .context import Context
from .folders import remove
from .process import Command, note

POLICY = """version = 1

[feeds]
public = false

[npm]
registry = "{url}"

[pypi]
index = "{url}simple/"

# So that a work folder of any age needs no Debian mirror in a timed run.
[network]
metadata_max_age_hours = 1000000
"""


#: Nothing is held back, so that tidegate chooses from the same releases as other tools.
HOLD_NOTHING_BACK = "[gate]\nmin_release_age_days = 0\n"
HOLD_NOTHING_BACK += '[rules]\nlookalike = "warn"\nunfamiliar = "warn"\n'

_EMPTY_NPM_PROJECT = {
    "package.json": "{}",
    "package-lock.json": '{"lockfileVersion": 3, "packages": {"": {}}}',
}


class Tidegate:
    def __init__(self, context: Context, name: str = "tidegate", policy: str = "") -> None:
        self._context = context
        self._folder = context.work / name
        self.home = self._folder / "home"
        self._keeper = ""
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "policy.toml").write_text(POLICY.format(url=context.registry.url) + policy)

    def command(self, *arguments: str | Path) -> Command:
        """With a bare environment, as for the other tools."""
        line = [self._context.tidegate, "--home", self.home, *arguments]
        return Command(line, self._folder, self._context.environment(self._folder))

    def version(self) -> str:
        return self.command("--version").run().removeprefix("tidegate ")

    def share_runtime_with(
        self, project: Path, files: Mapping[str, str] = _EMPTY_NPM_PROJECT
    ) -> None:
        """Builds an empty project, whose image keeps the runtime, and copies its pins."""
        note("Preparing the Debian runtime (downloaded once, from this machine's mirror)")
        empty = self._folder / "empty"
        empty.mkdir(exist_ok=True)
        for name, text in files.items():
            (empty / name).write_text(text)
        # With the user's environment, since the mirror may need a proxy or a CA.
        build = self.command("build", "--scripts=skip", empty)
        self._keeper = Command(build.arguments).run()
        shutil.copy(empty / "tidegate.lock", project)

    def remove_images(self) -> None:
        """Removes every image and layer but the empty project's."""
        for image in json.loads(self.command("--json", "image", "ls").run())["images"]:
            if image["image"] != self._keeper:
                self.command("image", "rm", image["image"]).run()
        self.command("image", "gc").run()

    def forget_releases(self) -> None:
        """Forgets what registries said, and what archives hold, their code included."""
        remove(self.home / "metadata")
        with closing(sqlite3.connect(self.home / "ledger.sqlite")) as ledger, ledger:
            kinds = "'survey', 'content-facts', 'archive-index'"
            ledger.execute(f"DELETE FROM memos WHERE kind IN ({kinds})")

    def supply_earlier_releases(self, build: Command, add: Callable[[set[str]], None]) -> None:
        """Has `add` serve the paths that a cold build misses: releases to compare with."""
        self.forget_releases()
        self._context.registry.take_requests()
        build.run()
        add(set(self._context.registry.take_requests(HTTPStatus.NOT_FOUND)))
        self.remove_images()
        self.forget_releases()

    def package_layers(self, image: str) -> dict[Path, int]:
        """The file and the size of each layer but the runtime's."""
        layers = json.loads(self.command("image", "inspect", image).run())["layers"]
        return {Path(layer["path"]): layer["size_bytes"] for layer in layers[1:]}

    def own_layers(self, image: str) -> set[Path]:
        """Those that `remove_images` must remove: the empty project may share one."""
        return self.package_layers(image).keys() - self.package_layers(self._keeper).keys()

    def unpack(self, image: str, folder: Path) -> None:
        """Has fsck.erofs unpack the packages' layers, and lays them over one another."""
        part = folder.with_suffix(".part")
        for layer in self.package_layers(image):
            Command(["fsck.erofs", f"--extract={part}", layer]).run()
            Command(["cp", "--archive", "--link", "--no-target-directory", part, folder]).run()
            remove(part)

    def home_bytes(self) -> int:
        return int(Command(["du", "--summarize", "--block-size=1", self.home]).run().split()[0])

"""Installs uv, which tidegate is compared with, and pip, at pinned versions."""

import sys
from pathlib import Path

from .context import Context
from .folders import make_empty, make_once
from .process import Command, note

VERSIONS = {"uv": "0.13.15", "pip": "24.2"}

PYTHON_VERSION = "3.13.5"
#: The nearest to the image's glibc that uv knows.
GLIBC_MINOR = 40
UV_TARGET = (
    f"--python-version={PYTHON_VERSION}",
    f"--python-platform=x86_64-manylinux_2_{GLIBC_MINOR}",
)


def install(work: Path) -> Path:
    """Returns the folder that holds `uv` and the `python` that has pip."""
    pins = [f"{name}=={version}" for name, version in VERSIONS.items()]

    def fill(folder: Path) -> None:
        note(f"Installing {', '.join(VERSIONS)}")
        Command([sys.executable, "-m", "venv", folder]).run()
        Command([folder / "bin/python", "-m", "pip", "install", *pins]).run()

    return make_once(work / "python-tools", " ".join(pins), fill) / "bin"


class Uv:
    """With a home and cache of its own, for the image's Python and the loopback index."""

    title = f"uv {VERSIONS['uv']}"

    def __init__(self, context: Context, folder: Path) -> None:
        self.folder = make_empty(folder)
        self.cache = folder / "cache"
        self._tools = install(context.work)
        self._environment = context.environment(folder) | {
            "UV_CACHE_DIR": str(self.cache),
            "UV_DEFAULT_INDEX": f"{context.registry.url}simple/",
            "UV_NO_CONFIG": "1",
            "UV_PYTHON_DOWNLOADS": "never",
        }

    def pip(self, *arguments: str | Path) -> Command:
        options = [f"--python={self._tools / 'python'}", *UV_TARGET]
        return Command(
            [self._tools / "uv", "pip", *arguments, *options], self.folder, self._environment
        )

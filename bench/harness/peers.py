"""Drives npm, pnpm and bun, each in a project, home and cache of its own."""

from dataclasses import dataclass
from pathlib import Path

from . import tools
from .context import Context
from .folders import make_empty
from .process import Command


@dataclass(frozen=True)
class Recipe:
    name: str
    #: Turns package-lock.json into the tool's own lockfile.
    import_lockfile: tuple[str, ...]
    #: Installs exactly that lockfile, with scripts off.
    install: tuple[str, ...]


RECIPES = (
    Recipe("npm", (), ("ci", "--ignore-scripts", "--prefer-offline")),
    Recipe(
        "pnpm",
        ("import",),
        ("install", "--frozen-lockfile", "--ignore-scripts", "--prefer-offline"),
    ),
    Recipe("bun", ("pm", "migrate"), ("install", "--frozen-lockfile", "--ignore-scripts")),
)


class Peer:
    def __init__(self, context: Context, recipe: Recipe, folder: Path) -> None:
        self.name = recipe.name
        self.recipe = recipe
        self.project = make_empty(folder) / "project"
        self.cache = folder / "cache"
        self._program = tools.program(context.work, recipe.name)
        self._environment = context.environment(make_empty(folder / "home")) | {
            "npm_config_cache": str(self.cache),
            "XDG_CACHE_HOME": str(self.cache),
            "XDG_DATA_HOME": str(self.cache),
            "BUN_INSTALL_CACHE_DIR": str(self.cache),
        }
        context.workload.copy_to(self.project, context.registry.url)

    def command(self, *arguments: str) -> Command:
        return Command([self._program, *arguments], self.project, self._environment)

    def version(self) -> str:
        return self.command("--version").run()

"""Each module here is a suite: it has `run(context: Context) -> str`, which returns Markdown."""

import importlib
import pkgutil

from ..context import Context


def names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def run(name: str, context: Context) -> str:
    markdown: str = importlib.import_module(f"{__name__}.{name}").run(context)
    return markdown

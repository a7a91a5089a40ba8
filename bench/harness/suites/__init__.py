"""Each module here is a suite: it has `run(context: Context) -> str`, which returns Markdown.

It runs against the npm registry, or the folder that its `prepare(context: Context)` returns.
"""

import importlib
import pkgutil
from pathlib import Path

from .. import registry, tools
from ..context import Context


def names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def _prepare_npm(context: Context) -> Path:
    tools.install(context.work)
    return registry.prepare(context.work, context.workload, context.registry.url)


# Not `run`: importing the suite of that name would replace it.
def run_suite(name: str, context: Context) -> str:
    suite = importlib.import_module(f"{__name__}.{name}")
    with context.registry.serving(getattr(suite, "prepare", _prepare_npm)(context)):
        markdown: str = suite.run(context)
    return markdown

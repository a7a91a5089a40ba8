"""Runs in a microVM: has this folder's PEP 517 backend make a wheel.

Usage: build_wheel.py ask|build OUTPUT BACKEND [BACKEND_PATH...]

With `ask`, a backend that wants more packages gets them listed in OUTPUT/requires.txt, and nothing
is built. Most want none, and are spared a second machine.
"""

import importlib
import os
import sys
from pathlib import Path
from typing import Any


def load_backend(name: str) -> Any:  # noqa: ANN401
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module.strip())
    for attribute in filter(None, attributes.strip().split(".")):
        backend = getattr(backend, attribute)
    return backend


def main(mode: str, output: str, backend_name: str, *backend_path: str) -> None:
    sys.path[:0] = [os.path.abspath(folder) for folder in backend_path]
    backend = load_backend(backend_name)
    ask = getattr(backend, "get_requires_for_build_wheel", None)
    if mode == "ask" and ask and (requirements := ask(None)):
        Path(output, "requires.txt").write_text("\n".join(requirements), encoding="utf-8")
    else:
        backend.build_wheel(output)


if __name__ == "__main__":
    main(*sys.argv[1:])

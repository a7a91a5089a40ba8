"""Folders in the work area."""

import shutil
from collections.abc import Callable
from pathlib import Path


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_empty(folder: Path) -> Path:
    remove(folder)
    folder.mkdir(parents=True)
    return folder


def make_once(folder: Path, inputs: str, fill: Callable[[Path], None]) -> Path:
    """Fills the folder afresh, unless an earlier run finished doing so from the same inputs."""
    stamp = folder / ".inputs"
    if not stamp.exists() or stamp.read_text() != inputs:
        fill(make_empty(folder))
        stamp.write_text(inputs)
    return folder

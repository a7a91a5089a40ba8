"""Resolves real requirements with tidegate and with uv, against the machine's own index."""

import argparse
import os
import shutil
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from comparison import (
    REPOSITORY,
    lock_with_tidegate,
    parse_options,
    print_table,
    start_afresh,
    succeeds,
)

UV_VERSION = "0.13.15"
#: The nearest to the image that uv knows.
TARGET = ("--python-version=3.13.5", "--python-platform=x86_64-manylinux_2_40")

Pins = set[tuple[str, str]]


@dataclass(frozen=True)
class Outcome:
    ours: Pins
    uvs: Pins
    is_installed: bool
    is_consistent: bool

    def passes(self) -> bool:
        return self.ours == self.uvs and self.is_installed and self.is_consistent

    def cells(self) -> list[str]:
        return [
            f"{len(self.ours & self.uvs)} of {len(self.ours | self.uvs)}",
            "installs" if self.is_installed else "REFUSES",
            "clean" if self.is_consistent else "NOT CLEAN",
        ]


def projects() -> dict[str, Path]:
    manifests = sorted((REPOSITORY / "testdata/python-projects").glob("*.txt"))
    python_data = REPOSITORY / "bench/workloads/python-data/requirements.txt"
    return {"python-data": python_data} | {manifest.stem: manifest for manifest in manifests}


def install_uv(work: Path) -> Path | None:
    tools = work / f"uv-{UV_VERSION}"
    work.mkdir(parents=True, exist_ok=True)
    is_ready = (tools / "bin/uv").exists() or (
        succeeds(work, sys.executable, "-m", "venv", tools)
        and succeeds(work, tools / "bin/pip", "install", f"uv=={UV_VERSION}")
    )
    return tools / "bin/uv" if is_ready else None


def read_pins(folder: Path) -> Pins:
    packages = tomllib.loads((folder / "pylock.toml").read_text())["packages"]
    return {(package["name"], package["version"]) for package in packages}


def compare(name: str, manifest: Path, uv: Path, options: argparse.Namespace) -> Outcome | None:
    ours, uvs = options.work / "tidegate" / name, options.work / "uv" / name
    for folder in (ours, uvs):
        start_afresh(manifest, folder / "requirements.txt")
    # Back to back, so that both see the same releases.
    compile_ = ["pip", "compile", "requirements.txt", "--output-file=pylock.toml", *TARGET]
    if not lock_with_tidegate(ours, options) or not succeeds(uvs, uv, *compile_):
        return None
    our_pins, uv_pins = read_pins(ours), read_pins(uvs)
    for tool, pins in (("tidegate", our_pins - uv_pins), ("uv", uv_pins - our_pins)):
        if pins:
            listed = ", ".join(map("==".join, sorted(pins)))
            print(f"{name}: only {tool} has {listed}", file=sys.stderr)

    venv = ours / ".venv"
    is_installed = succeeds(ours, uv, "venv", f"--python={options.python}", venv) and succeeds(
        ours, uv, "pip", "install", f"--python={venv}", "--no-build", "--requirement=pylock.toml"
    )
    is_consistent = is_installed and succeeds(ours, uv, "pip", "check", f"--python={venv}")
    shutil.rmtree(venv, ignore_errors=True)
    return Outcome(our_pins, uv_pins, is_installed, is_consistent)


def main() -> int:
    known = projects()
    parser = argparse.ArgumentParser(prog="compare-with-uv", description=__doc__)
    parser.add_argument("--python", default="3.13", help="a CPython 3.13 (default: uv finds one)")
    options = parse_options(parser, known)
    uv = install_uv(options.work)
    if uv is None:
        return 1
    os.environ.update(UV_CACHE_DIR=str(options.work / "uv-cache"), UV_PYTHON_DOWNLOADS="never")
    columns = ["equal versions", "uv and our `pylock.toml`", "`uv pip check`"]
    return print_table(columns, options.names, lambda name: compare(name, known[name], uv, options))


if __name__ == "__main__":
    sys.exit(main())

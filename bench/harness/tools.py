"""Installs the package managers that tidegate is compared with, at pinned versions."""

import json
from pathlib import Path

from .folders import make_once
from .process import Command, note

VERSIONS = {"npm": "11.19.1", "pnpm": "10.34.10", "bun": "1.5.0"}

_PROGRAMS = {
    "npm": "npm/bin/npm-cli.js",
    "pnpm": "pnpm/bin/pnpm.cjs",
    # bun's install script would only move this file into place.
    "bun": "@oven/bun-linux-x64/bin/bun",
}


def install(work: Path) -> None:
    manifest = json.dumps({"private": True, "dependencies": VERSIONS})

    def fill(folder: Path) -> None:
        note(f"Installing {', '.join(VERSIONS)}")
        (folder / "package.json").write_text(manifest)
        options = ["--ignore-scripts", "--no-audit", "--no-update-notifier"]
        Command(["npm", "install", *options, f"--cache={work / 'downloads'}"], folder).run()

    make_once(work / "tools", manifest, fill)


def program(work: Path, name: str) -> Path:
    return work / "tools/node_modules" / _PROGRAMS[name]

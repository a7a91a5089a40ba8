"""Runs in a microVM: has this folder's backend make an editable wheel (PEP 660).

Usage: build_editable.py ask|build OUTPUT BACKEND [BACKEND_PATH...]

`ask` is as for build_wheel.py. OUTPUT/reads lists the project's files that the result may depend
on, so that an edit of any other needs no new build.
"""

import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from build_wheel import load_backend

PROJECT = "/app"
COMPILER = re.compile(r"(.*-)?(cc|c\+\+|gcc|g\+\+|ld|ar)(-[0-9.]+)?")
HARMLESS_PROGRAMS = {"uname", "ldd", "ldconfig", "pkg-config", "pkgconf"}
STARTS = {"subprocess.Popen", "os.exec", "os.posix_spawn"}


class Reads:
    """Sees what this process opens. What another program opens has to be assumed."""

    def __init__(self) -> None:
        self.files = [
            os.path.join(folder, name) for folder, _, names in os.walk(PROJECT) for name in names
        ]
        self.opened: set[str] = set()
        self.programs: set[str] = set()
        sys.addaudithook(self.observe)

    def observe(self, event: str, arguments: "tuple[Any, ...]") -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = os.fsdecode(arguments[0])
            self.opened.update([os.path.abspath(path), os.path.realpath(path)])
        elif event in STARTS and shutil.which(program := os.fsdecode(arguments[0])):
            self.programs.add(os.path.basename(program))
        elif event in {"os.system", "os.fork"}:
            self.programs.add("sh")

    def paths(self) -> "list[str]":
        programs = self.programs - HARMLESS_PROGRAMS
        takes_all = not all(COMPILER.fullmatch(program) for program in programs)
        return sorted(
            os.path.relpath(path, PROJECT)
            for path in self.files
            if takes_all or path in self.opened or (programs and not path.endswith(".py"))
        )


def main(mode: str, output: str, backend_name: str, *backend_path: str) -> None:
    reads = Reads()
    sys.path[:0] = [os.path.abspath(folder) for folder in backend_path]
    backend = load_backend(backend_name)
    # Meson's editable wheels run the compiler at every import.
    in_place = hasattr(backend, "build_editable") and backend_name != "mesonpy"
    kind = "editable" if in_place else "wheel"
    ask = getattr(backend, f"get_requires_for_build_{kind}", None)
    wanted = ask(None) if mode == "ask" and ask else []
    if backend_name.startswith("hatchling"):
        # The host has added this one already.
        wanted = [text for text in wanted if text != "editables~=0.3"]
    # Elsewhere at first, or a backend could take the folder for part of the package.
    results = Path("/tmp/results")
    results.mkdir()
    if wanted:
        (results / "requires.txt").write_text("\n".join(wanted), encoding="utf-8")
    else:
        getattr(backend, f"build_{kind}")(str(results))
    if not in_place:
        (results / "is-copy").touch()
    (results / "reads").write_bytes(b"\0".join(map(os.fsencode, reads.paths())))
    shutil.rmtree(output, ignore_errors=True)
    shutil.copytree(results, output)


if __name__ == "__main__":
    main(*sys.argv[1:])

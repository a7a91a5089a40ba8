"""Runs clang-tidy over a build's C++ files, skipping those that passed before as they are now."""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLANG_TIDY = "clang-tidy-22"
#: Nearly every file includes these, and parsing them once saves a quarter of the time.
COMMON_HEADERS = """algorithm array atomic chrono condition_variable deque filesystem functional
    future map memory mutex optional ranges set span string thread unordered_map variant vector
    fmt/format.h"""
#: A precompiled header serves only files whose flags agree with its own.
COMMON_FLAGS = ["-std=c++20", "-O0", "-U_FORTIFY_SOURCE", "-fstack-protector-strong"]


@cache
def own_includes(file: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
    candidates = (ROOT / folder / name for name in names for folder in ("src", "tests"))
    return [path for path in candidates if path.exists()]


def fingerprint(file: Path, settings: str) -> str:
    """Covers the file and our headers behind it, but not where the checkout lies."""
    files = [file]
    for each in files:
        files.extend(header for header in own_includes(each) if header not in files)
    digest = hashlib.sha256(settings.replace(str(ROOT), "").encode())
    for each in files:
        digest.update(each.read_bytes())
    return digest.hexdigest()


def precompile(build: Path) -> list[str]:
    """Returns the arguments that make clang-tidy use it."""
    header, output = build / "tidy-common.h", build.resolve() / "tidy-common.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS.split()))
    options = ["-w", "-D_GLIBCXX_ASSERTIONS", "-fpch-instantiate-templates", "-xc++-header"]
    subprocess.run(["clang++-22", *COMMON_FLAGS, *options, header, "-o", output], check=True)
    return [f"--extra-arg={flag}" for flag in (*COMMON_FLAGS, "-include-pch", output)]


def main(build: Path, passed: Path) -> int:
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
    checks = (ROOT / ".clang-tidy").read_text()
    passed.mkdir(parents=True, exist_ok=True)
    options = ["--quiet", f"--config-file={ROOT}/.clang-tidy", *precompile(build)]

    def check(file: Path, command: str) -> bool:
        marker = passed / fingerprint(file, version + checks + command)
        if marker.exists():
            return True
        tidy = subprocess.run(
            [CLANG_TIDY, *options, "-p", build, file],
            capture_output=True,
            text=True,
            check=False,
        )
        if tidy.returncode != 0:
            print(tidy.stdout or tidy.stderr, flush=True)
            return False
        marker.touch()
        return True

    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(e["file"]): e["command"] for e in entries if e["file"].endswith(".cc")}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, commands.keys(), commands.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))

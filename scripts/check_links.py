#!/usr/bin/env python3
"""Checks what the manual points at, and what points at it: links and their anchors, the pages that
code and hints name, and the tests that the promises cite. Links to other sites are not followed."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = [
    "allowlists",
    "bench",
    "cmake",
    "docs",
    "examples",
    "packaging",
    "scripts",
    "src",
    "tests",
]
CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)\s]+)\)")
NAMED_PAGE = re.compile(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?")


def text_of(file: Path) -> str:
    text = file.read_text(errors="replace")
    return CODE_BLOCK.sub("", text) if file.suffix == ".md" else text


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.+)$", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def targets_of(file: Path) -> Iterator[tuple[Path, str]]:
    """Each file that it points at, with the anchor if there is one."""
    pattern, base = (LINK, file.parent) if file.suffix == ".md" else (NAMED_PAGE, ROOT)
    for target in pattern.findall(text_of(file)):
        path, _, anchor = target.partition("#")
        yield (base / path).resolve() if path else file, anchor


def broken_links(files: list[Path]) -> Iterator[str]:
    unreached = set((ROOT / "docs").rglob("*.md"))
    for file in files:
        for target, anchor in targets_of(file):
            if file.suffix == ".md" and target != file:
                unreached.discard(target)
            if not target.exists():
                yield f"{file}: there is no {target}"
            elif anchor and anchor not in anchors_of(target):
                yield f"{file}: {target} has no heading #{anchor}"
    for page in sorted(unreached):
        yield f"{page}: no page links to it"


def missing_tests(files: list[Path]) -> Iterator[str]:
    promises = ROOT / "docs/concepts/threat-model.md"
    code = "".join(text_of(file) for file in files if file.suffix == ".cc")
    tests = set(re.findall(r'TEST_CASE\(\s*"(\w+)"', code))
    tests.update(f"{name}InAMicroVm" for name in re.findall(r"TEST_EACH_ISOLATION\((\w+)", code))
    # A test's name is a sentence, where a type's has a word or two.
    for name in re.findall(r"`((?:[A-Z][a-z\d]*){4,})`", text_of(promises)):
        if name not in tests:
            yield f"{promises}: there is no test {name}"


def main() -> int:
    paths = [*ROOT.glob("*.md"), *ROOT.glob("testdata/*/README.md")]
    paths += [path for folder in FOLDERS for path in (ROOT / folder).rglob("*")]
    files = sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    faults = [*broken_links(files), *missing_tests(files)]
    for fault in faults:
        print(fault.replace(f"{ROOT}/", ""))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

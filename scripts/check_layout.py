"""Checks the rules about the layout of src/ that the compiler cannot.

Usage: python3 scripts/check_layout.py [SRC]
"""

import re
import sys
from collections import deque
from itertools import pairwise
from pathlib import Path, PurePosixPath

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"]+)"', re.MULTILINE)

ECOSYSTEM_NAME = re.compile("npm|pypi", re.IGNORECASE)
ECOSYSTEM_FOLDERS = {"npm", "pypi", "debian"}
# It reads the command lines of each ecosystem's installers.
HOOK_FOLDER = "api/hook"
MOST_FILES_NAMING_AN_ECOSYSTEM = 5

GATE_HEADER = PurePosixPath("gate/gate.h")
GATE_USERS = ("gate", "pipeline")

NAMESPACE = re.compile(r"^namespace ([\w:]+) \{", re.MULTILINE)
TYPE_DEFINITION = re.compile(r"^(?:struct|class|enum class) (\w+)(?: [^;\n]*)? \{", re.MULTILINE)

# The text of each file, by its path within src/.
Sources = dict[PurePosixPath, str]
# A file, and a header that it includes.
Include = tuple[PurePosixPath, PurePosixPath]
# For each folder, the other folders that it uses, and the includes that do so.
Uses = dict[PurePosixPath, dict[PurePosixPath, list[Include]]]


def read_sources(root: Path) -> Sources:
    return {
        PurePosixPath(path.relative_to(root)): path.read_text("utf-8", errors="replace")
        for path in sorted(root.rglob("*"))
        if path.is_file()
    }


def includes_in(root: Path, sources: Sources) -> list[Include]:
    """Looks for each header as the compiler does: beside the file, and then from src/."""
    includes = []
    for file, text in sources.items():
        for name in INCLUDE.findall(text):
            for place in (root / file.parent / name, root / name):
                if place.is_file() and place.resolve().is_relative_to(root):
                    includes.append((file, PurePosixPath(place.resolve().relative_to(root))))
                    break
    return includes


def shortest_cycle(uses: Uses, start: PurePosixPath) -> list[PurePosixPath]:
    """The folders from `start` back to it, or none."""
    paths = deque([[start]])
    seen = set()
    while paths:
        path = paths.popleft()
        for folder in uses.get(path[-1], {}):
            if folder == start:
                return [*path, start]
            if folder not in seen:
                seen.add(folder)
                paths.append([*path, folder])
    return []


def check_cycles(includes: list[Include]) -> list[str]:
    uses: Uses = {}
    for file, header in includes:
        if file.parent != header.parent:
            uses.setdefault(file.parent, {}).setdefault(header.parent, []).append((file, header))
    problems = []
    reported: set[PurePosixPath] = set()
    for start in uses:
        cycle = [] if start in reported else shortest_cycle(uses, start)
        if not cycle:
            continue
        reported.update(cycle)
        lines = ["These folders depend on each other: " + " -> ".join(map(str, cycle))]
        for user, used in pairwise(cycle):
            lines += [f"  {file} includes {header}" for file, header in uses[user][used]]
        lines.append("Move what they share into the lowest of them, or into a folder below all.")
        problems.append("\n".join(lines))
    return problems


def check_ecosystem_names(sources: Sources) -> list[str]:
    places = [
        f"  {file}:{text.count(chr(10), 0, match.start()) + 1}"
        for file, text in sources.items()
        if ECOSYSTEM_FOLDERS.isdisjoint(file.parent.parts)
        and not file.is_relative_to(HOOK_FOLDER)
        and (match := ECOSYSTEM_NAME.search(text))
    ]
    if len(places) <= MOST_FILES_NAMING_AN_ECOSYSTEM:
        return []
    heading = (
        f"{len(places)} files outside the ecosystems' folders and {HOOK_FOLDER} name npm or PyPI, "
        f"and at most {MOST_FILES_NAMING_AN_ECOSYSTEM} may:"
    )
    hint = "Read a trait from core/ecosystem.h, or move the code into the ecosystem's folder."
    return ["\n".join([heading, *places, hint])]


def check_gate_users(includes: list[Include]) -> list[str]:
    places = [
        f"  {file}"
        for file, header in includes
        if header == GATE_HEADER and file.parts[0] not in GATE_USERS
    ]
    if not places:
        return []
    heading = f"Only {' and '.join(GATE_USERS)} may include {GATE_HEADER}, but these do too:"
    hint = "Ask the pipeline's Admission, so that every command gives the same answer."
    return ["\n".join([heading, *places, hint])]


def check_type_names(sources: Sources) -> list[str]:
    """The linker takes two types of one name for the same, and memory is then corrupted."""
    headers: dict[str, list[PurePosixPath]] = {}
    for file, text in sources.items():
        for match in TYPE_DEFINITION.finditer(text) if file.suffix == ".h" else ():
            namespace = NAMESPACE.findall(text, 0, match.start())[-1:]
            headers.setdefault("::".join([*namespace, match[1]]), []).append(file)
    return [
        f"{name} is defined in {' and '.join(map(str, files))}. Rename one."
        for name, files in headers.items()
        if len(set(files)) > 1
    ]


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent / "../src").resolve()
    sources = read_sources(root)
    if not sources:
        print(f"{root} holds no files", file=sys.stderr)
        return 2
    includes = includes_in(root, sources)
    problems = check_cycles(includes) + check_ecosystem_names(sources) + check_gate_users(includes)
    problems += check_type_names(sources)
    if problems:
        print("\n\n".join(problems), file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())

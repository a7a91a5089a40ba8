"""Chooses updates from the history of lockfiles, by names and versions alone."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from .lockfiles import Pin, last_day, pins_on

HALVES = ("tune", "report")

_FIRST_DAY = date(2023, 1, 1)
_STEP = timedelta(days=182)
#: Hijacked releases are withdrawn within days, so a pin that lasted this long is not one.
_LASTED = timedelta(days=30)
_OTHER_PLATFORM = re.compile(
    r"(^|[-/])(aix|android|darwin|freebsd|netbsd|openbsd|openharmony|sunos|win32|windows)(-|$)"
    r"|linux-(?!x64|64)|musl"
)
_ROOT = Path(__file__).parents[3]


class Update(NamedTuple):
    ecosystem: str
    name: str
    old: str
    new: str

    @property
    def half(self) -> str:
        return HALVES[_hash(self.name)[0] % 2]

    def __str__(self) -> str:
        return f"{self.ecosystem}:{self.name} {self.old} to {self.new}"


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _order(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _once_hijacked() -> list[str]:
    """Patterns of ECOSYSTEM:NAME. No version of these is ever asked for."""
    files = (_ROOT / "allowlists/malware.tsv", _ROOT / "bench/workloads/once-hijacked.txt")
    lines = (line for file in files for line in file.read_text().splitlines())
    return [found[0] for line in lines if (found := re.match(r"\w+:@?[^@=\s]+", line))]


def _between(older: set[Pin], newer: set[Pin]) -> Iterator[Update]:
    """Pairs each pin that came with the nearest lower one that went."""
    gone = defaultdict(list)
    for pin in older - newer:
        gone[pin.ecosystem, pin.name].append(pin.version)
    for ecosystem, name, new in newer - older:
        if lower := [old for old in gone[ecosystem, name] if _order(old) < _order(new)]:
            yield Update(ecosystem, name, max(lower, key=_order), new)


def _updates_of(clone: Path) -> Iterator[Update]:
    end = last_day(clone) - _LASTED
    days = [_FIRST_DAY + _STEP * step for step in range((end - _FIRST_DAY) // _STEP + 1)]
    lasting = [pins_on(clone, day) & pins_on(clone, day + _LASTED) for day in (*days, end)]
    for older, newer in pairwise(lasting):
        yield from _between(older, newer)


def choose(clones: list[Path], count: int) -> list[Update]:
    """One update a name, in the order of their hashes. Python, which has fewer, gets up to half."""
    found = {update for clone in clones for update in _updates_of(clone)}
    by_name = {u[:2]: u for u in sorted(found, key=lambda update: _hash(str(update)))}
    hijacked = _once_hijacked()
    usable = [
        update
        for update in sorted(by_name.values(), key=lambda u: _hash(f"{u.ecosystem}:{u.name}"))
        if not any(fnmatchcase(f"{update.ecosystem}:{update.name}", name) for name in hijacked)
        and not (update.ecosystem == "npm" and _OTHER_PLATFORM.search(update.name))
    ]
    python = [update for update in usable if update.ecosystem == "pypi"][: count // 2]
    return python + [u for u in usable if u.ecosystem == "npm"][: count - len(python)]

"""Formats results as Markdown."""

import os
import platform
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from .process import Command


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def seconds(samples: Sequence[float]) -> str:
    """The median, and the range if there is one."""
    median = f"{statistics.median(samples):.2f} s"
    return median if len(samples) == 1 else f"{median} ({min(samples):.2f} to {max(samples):.2f})"


def megabytes(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:.0f} MB"


def machine(work: Path) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    filesystem = Command(["df", "--output=fstype", work]).run().split()[-1]
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory_bytes / 2**30:.0f} GiB, {filesystem}; "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}, "
        f"Node {Command(['node', '--version']).run().removeprefix('v')}."
    )

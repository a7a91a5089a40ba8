"""Timings that several suites take."""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from .folders import remove
from .process import Command, Measurement


def timed(
    command: Command, removed: Sequence[Path], check: Callable[[], None], repeats: int
) -> list[float]:
    """One untimed run, then the timed ones, with `removed` deleted before each."""
    samples = []
    for repeat in range(repeats + 1):
        for path in removed:
            remove(path)
        if repeat == 0:
            command.run_on_loopback()
        else:
            samples.append(command.measure().seconds)
        check()
    return samples


def pack_and_hash(tree: Path, image: Path) -> Measurement:
    """What makes another tool's installed tree into a hashed image."""
    pack = Command(["mkfs.erofs", "--quiet", "--all-root", "-T0", "-x-1", image, tree]).measure()
    # OpenSSL's SHA-256, as in tidegate; sha256sum can be several times slower.
    start = time.perf_counter()
    with image.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    return Measurement(pack.seconds + time.perf_counter() - start, pack.peak_bytes, digest)

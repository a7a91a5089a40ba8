"""The CPU time of the work that no way of making a hashed image can leave out."""

import ctypes
import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Floor:
    #: SHA-512 and inflating, over every archive.
    unpack_seconds: float
    #: Writing the image, and SHA-256 over it.
    write_seconds: float


def _unpack(archives: Sequence[bytes]) -> None:
    """With libdeflate, the fastest inflater that Debian has."""
    library = ctypes.CDLL("libdeflate.so.0")
    library.libdeflate_alloc_decompressor.restype = ctypes.c_void_p
    decompressor = ctypes.c_void_p(library.libdeflate_alloc_decompressor())
    room = ctypes.create_string_buffer(max(int.from_bytes(a[-4:], "little") for a in archives))
    size = ctypes.c_size_t
    for archive in archives:
        hashlib.sha512(archive).digest()
        library.libdeflate_gzip_decompress(
            decompressor, archive, size(len(archive)), room, size(len(room)), ctypes.byref(size())
        )


def measure(archives: Sequence[Path], image_bytes: int, scratch: Path) -> Floor:
    contents = [archive.read_bytes() for archive in archives]
    start = time.process_time()
    _unpack(contents)
    unpacked = time.process_time()
    piece, digest = bytes(range(256)) * 4096, hashlib.sha256()
    with scratch.open("wb") as file:
        for _ in range(image_bytes // len(piece)):
            digest.update(piece)
            file.write(piece)
    written = time.process_time()
    scratch.unlink()
    return Floor(unpacked - start, written - unpacked)

"""Runs in a microVM: compiles every module below SOURCE into the same place below OUTPUT.

Usage: compile_bytecode.py SOURCE OUTPUT

No module is imported. The files are never checked against their sources, which an image cannot
change, and hold no time.
"""

import os
import py_compile
import sys
import warnings


def main(source: str, output: str) -> None:
    warnings.simplefilter("ignore")
    # What the compiler writes can depend on what it has compiled before, so the order is fixed.
    for folder, _, names in sorted(os.walk(source)):
        cache = os.path.join(output, os.path.relpath(folder, source), "__pycache__")
        for name in sorted(name for name in names if name.endswith(".py")):
            # Packages ship templates and Python 2 files that do not compile; quiet=2 skips them.
            py_compile.compile(
                os.path.join(folder, name),
                os.path.join(cache, f"{name[:-3]}.{sys.implementation.cache_tag}.pyc"),
                invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
                quiet=2,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])

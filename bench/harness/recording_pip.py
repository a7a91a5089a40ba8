"""pip, saving each project page that it reads. Usage: recording_pip.py FOLDER PIP-ARGUMENT...

pip has no option for this, and its cache skips pages that come without cache headers. The function
that is wrapped is private, so `python_tools` pins pip's version.
"""

import importlib
import sys
from pathlib import Path
from typing import Any


def main(folder: Path, arguments: list[str]) -> int:
    collector: Any = importlib.import_module("pip._internal.index.collector")
    fetch = collector._get_simple_response

    def fetch_and_save(url: str, session: object) -> object:
        response = fetch(url, session=session)
        if "json" in response.headers["Content-Type"]:
            name = url.rstrip("/").rpartition("/")[2]
            (folder / f"{name}.json").write_bytes(response.content)
        return response

    collector._get_simple_response = fetch_and_save
    return int(importlib.import_module("pip._internal.cli.main").main(arguments))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))

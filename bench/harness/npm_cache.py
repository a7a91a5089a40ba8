"""Reads the responses that the npm client has cached."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

_KEY_PREFIX = "make-fetch-happen:request-cache:"


class NpmCache:
    def __init__(self, folder: Path) -> None:
        self._root = folder / "_cacache"
        #: Full packuments only, by package name.
        self.packuments: dict[str, Path] = {}
        for path, accept, content in self._responses():
            if accept == "application/json":
                # The registry's own URL may have a path, so the name is read from the end.
                parent, name = path.split("/")[-2:]
                self.packuments[f"{parent}/{name}" if parent.startswith("@") else name] = content

    def archive(self, integrity: str) -> Path | None:
        content = self._content(integrity)
        return content if content.exists() else None

    def _content(self, integrity: str) -> Path:
        algorithm, _, encoded = integrity.split()[0].partition("-")
        digest = base64.b64decode(encoded).hex()
        return self._root / "content-v2" / algorithm / digest[:2] / digest[2:4] / digest[4:]

    def _responses(self) -> Iterator[tuple[str, str, Path]]:
        """Each one's URL path, Accept header and body; for one URL, the newest comes last."""
        for bucket in self._root.glob("index-v5/*/*/*"):
            for line in filter(None, bucket.read_text().split("\n")):
                entry = json.loads(line.partition("\t")[2])
                if entry["key"].startswith(_KEY_PREFIX) and entry.get("integrity"):
                    url = urlsplit(entry["key"].removeprefix(_KEY_PREFIX))
                    accept = entry["metadata"]["reqHeaders"].get("accept", "")
                    yield unquote(url.path), accept, self._content(entry["integrity"])

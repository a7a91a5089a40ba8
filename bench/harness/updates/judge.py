"""Has tidegate judge the newer release of each update, from a registry on loopback."""

import json
import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import python_index, registry
from ..folders import make_empty, remove
from ..nginx import Server
from ..process import BenchError
from ..tidegate import POLICY
from .choice import Update

READING_RULES = {"code-secrets", "suspicious-code"}
LOADING_RULES = {"script-secrets", "script-tamper", "script-network", "script-daemon", "load-hang"}

#: A hold for a name would keep a build from loading anything. A mere warning that releases were not
#: loaded would name only one of them.
_RULES = '[rules]\nlookalike = "warn"\nunfamiliar = "warn"\nnot-loaded = "review"\n'
# As when the update was new: by default, an old release of a much-used package only gets a warning.
_RULES += 'suspicious-code = "deny"\n'


@dataclass(frozen=True)
class Outcome:
    update: Update
    findings: list[dict[str, Any]]
    #: Why the release was not judged, or nothing.
    failure: str = ""

    def holding(self, rules: set[str] | None = None) -> list[dict[str, Any]]:
        blocking = (each for each in self.findings if each["verdict"] not in ("allow", "warn"))
        return [each for each in blocking if rules is None or each["rule"] in rules]


def _spec(update: Update) -> str:
    joint = "@" if update.ecosystem == "npm" else "=="
    return f"{update.ecosystem}:{update.name}{joint}{update.new}"


def _outcome(update: Update, report: dict[str, Any]) -> Outcome:
    for package in report.get("packages", []):
        if package["name"] == update.name:
            errors = [
                each["message"]
                for each in package["findings"]
                if each["verdict"] == "error" or each["rule"] == "not-loaded"
            ]
            return Outcome(update, package["findings"], "; ".join(errors))
    return Outcome(update, [], json.dumps(report.get("error", "it is not in the report")))


@contextmanager
def serving(half: Path, server: Server, folder: Path) -> Iterator[None]:
    make_empty(folder)
    for archive in (half / "npm").rglob("*.tgz"):
        target = folder / archive.relative_to(half / "npm")
        target.parent.mkdir(parents=True, exist_ok=True)
        os.link(archive, target)
    for source in (half / "npm").rglob("full.json"):
        name = str(source.parent.relative_to(half / "npm"))
        registry.write_packument(name, source, folder, server.url)
    python_index.write([half / "pypi"], folder, server.url)
    with server.serving(folder):
        yield
    remove(folder)


@dataclass(frozen=True)
class Judge:
    program: Path
    home: Path
    url: str

    def read(self, updates: list[Update]) -> list[Outcome]:
        """With `inspect`, which opens one release and needs none of its dependencies."""
        self._set_loading("none")

        def inspect(update: Update) -> Outcome:
            return _outcome(update, self._ask("inspect", _spec(update)))

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(inspect, updates))

    def load(self, updates: list[Update]) -> list[Outcome]:
        """With a build for each ecosystem, since one that is refused stops before the next."""
        self._set_loading("all")
        outcomes = []
        for ecosystem in sorted({update.ecosystem for update in updates}):
            some = [update for update in updates if update.ecosystem == ecosystem]
            report = self._ask("build", *map(_spec, some))
            built = [_outcome(update, report) for update in some]
            if not report.get("image") and not any(o.holding(LOADING_RULES) for o in built):
                raise BenchError(f"the sample's build failed:\n{json.dumps(report, indent=1)}")
            outcomes += built
        return outcomes

    def _set_loading(self, load: str) -> None:
        policy = POLICY.format(url=self.url) + _RULES + f'[code]\nload = "{load}"\n'
        (self.home / "policy.toml").write_text(policy)

    def _ask(self, *arguments: str) -> dict[str, Any]:
        # The exit status is the verdict, which the report has too.
        line = [str(self.program), "--home", str(self.home), "--json", *arguments]
        done = subprocess.run(line, cwd=self.home, capture_output=True, text=True, check=False)
        if not done.stdout:
            raise BenchError(f"`{' '.join(line)}` exited with {done.returncode}:\n{done.stderr}")
        return dict(json.loads(done.stdout))


def stands_alone(update: Update, half: Path) -> bool:
    """Whether it can be built from the loopback registry, which lacks dependencies."""
    if update.ecosystem == "npm":
        packument = json.loads((half / "npm" / update.name / "full.json").read_bytes())
        manifest = packument["versions"][update.new]
        kinds = ("dependencies", "optionalDependencies", "peerDependencies")
        return not any(manifest.get(kind) for kind in kinds)
    wheel = json.loads((half / "pypi" / f"{update.name}.json").read_bytes())["files"][-1]
    lines = python_index.metadata_of(half / "pypi" / wheel["filename"]).splitlines()
    return all(b"extra ==" in line for line in lines if line.startswith(b"Requires-Dist:"))

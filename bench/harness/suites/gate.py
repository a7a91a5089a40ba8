"""The gate with a large feed: importing it, and judging names with it loaded."""

import json
import random
import statistics
import string
import subprocess
import time
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .. import report
from ..context import Context
from ..folders import make_empty, make_once
from ..process import BenchError, Command, note

RECORDS = 250_000
NAMES = 10_000
STARTS = 101
NEEDS_REVIEW = 3


def invented_name(chance: random.Random) -> str:
    words = (chance.choices(string.ascii_lowercase, k=chance.randint(5, 9)) for _ in range(2))
    return "-".join(map("".join, words))


def records() -> Iterator[tuple[str, str]]:
    """File names and contents, of about 1 kB. Nine in ten report malware."""
    chance = random.Random(1)
    for number in range(RECORDS):
        name, is_malware = invented_name(chance), number % 10 != 0
        events = [{"introduced": "0"}] + ([] if is_malware else [{"fixed": "2.4.1"}])
        record = {
            "id": f"{'MAL' if is_malware else 'GHSA'}-2026-{number}",
            "modified": "2026-01-02T03:04:05Z",
            "summary": f"{'Malicious code' if is_malware else 'A flaw'} in {name} (npm)",
            "details": chance.randbytes(300).hex(),
            "affected": [
                {
                    "package": {"ecosystem": "npm", "name": name},
                    "ranges": [{"type": "SEMVER", "events": events}],
                    "versions": [f"1.0.{patch}" for patch in range(number % 5)],
                }
            ],
        }
        yield f"{record['id']}.json", json.dumps(record, indent=2)


def generate(folder: Path) -> None:
    note(f"Generating {RECORDS:,} OSV records")
    unpacked = make_empty(folder / "osv")
    with zipfile.ZipFile(folder / "osv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in records():
            archive.writestr(name, content)
            (unpacked / name).write_text(content)
    chance = random.Random(2)
    names = (f"npm:{invented_name(chance)}\n" for _ in range(NAMES))
    (folder / "names.txt").write_text("".join(names))


def time_import(tidegate: Command, source: Path, repeats: int) -> list[str]:
    command = with_arguments(tidegate, "feeds", "import", source, "--name", "osv")
    runs = [command.measure() for _ in range(repeats)]
    if any(json.loads(run.output)["feeds"][0]["entries"] != RECORDS for run in runs):
        raise BenchError(f"not every record of {source} was imported")
    peak_bytes = max(run.peak_bytes for run in runs)
    return [report.seconds([run.seconds for run in runs]), report.megabytes(peak_bytes)]


def time_vet(tidegate: Command, arguments: list[str | Path], rows: int, repeats: int) -> list[str]:
    command = with_arguments(tidegate, "vet", "--names-only", *arguments)
    samples = []
    # Not through Command, which takes any status but 0 for a failure.
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            command.arguments, env=command.environment, capture_output=True, check=False
        )
        samples.append((time.perf_counter() - start) * 1000)
        if done.returncode != NEEDS_REVIEW or len(json.loads(done.stdout)["packages"]) != rows:
            raise BenchError(f"`tidegate vet` exited with {done.returncode}, or missed a name")
    median = statistics.median(samples)
    return [f"{median:.0f} ms ({min(samples):.0f} to {max(samples):.0f})", ""]


def with_arguments(command: Command, *arguments: str | Path) -> Command:
    return replace(command, arguments=[*command.arguments, *arguments])


def run(context: Context) -> str:
    inputs = make_once(context.work / "gate-inputs", Path(__file__).read_text(), generate)
    home, repeats = make_empty(context.work / "gate-home"), context.repeats
    tidegate = Command(
        [context.tidegate, "--home", home, "--json"], home, context.environment(home)
    )
    rows = {
        f"import {RECORDS:,} records, folder": time_import(tidegate, inputs / "osv", repeats),
        f"import {RECORDS:,} records, zip": time_import(tidegate, inputs / "osv.zip", repeats),
        f"vet {NAMES:,} names": time_vet(
            tidegate, ["--from", inputs / "names.txt"], NAMES, repeats
        ),
        "vet one name, from process start": time_vet(tidegate, ["npm:expresss"], 1, STARTS),
    }
    return report.table(["task", "time", "peak memory"], [[k, *v] for k, v in rows.items()])

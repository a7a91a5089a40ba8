"""Puts a server on loopback under load, with wrk."""

import json
import os
import statistics
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .process import BenchError, Command

CONNECTIONS = 32
SECONDS = int(os.environ.get("BENCH_LOAD_SECONDS", "5"))

_SCRIPT = """
{body}
function done(summary, latency)
  local e = summary.errors
  print(string.format("[%f, %f, %d]", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@dataclass(frozen=True)
class Rate:
    per_second: float
    p99_ms: float


@dataclass(frozen=True)
class Call:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    #: Makes it a POST.
    body: str | None = None

    def once(self) -> bytes:
        data = None if self.body is None else self.body.encode()
        request = urllib.request.Request(self.url, data, dict(self.headers))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=120) as response:
            content: bytes = response.read()
        return content

    def rate(self, folder: Path, repeats: int) -> Rate:
        """The medians. Fails if any request did."""
        post = "" if self.body is None else f'wrk.method = "POST"\nwrk.body = [=[{self.body}]=]'
        script = folder / "wrk.lua"
        script.write_text(_SCRIPT.format(body=post))
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "--timeout=60s", f"-s{script}"]
        options += [f"-H{name}: {value}" for name, value in self.headers.items()]
        outputs = [Command(["wrk", *options, self.url]).run() for _ in range(repeats)]
        runs = [json.loads(output.splitlines()[-1]) for output in outputs]
        rates, latencies, failures = zip(*runs, strict=True)
        if any(failures) or not all(rates):
            raise BenchError(f"{sum(failures)} requests for {self.url} failed, or none ended")
        return Rate(statistics.median(rates), statistics.median(latencies))

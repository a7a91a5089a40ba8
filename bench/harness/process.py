"""Runs and measures programs."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path


class BenchError(Exception):
    """A failure that the user can act on. No figure is reported after one."""


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    output: str


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    folder: Path | None = None
    environment: Mapping[str, str] | None = None

    def run(self) -> str:
        """Returns what the program printed to stdout."""
        with subprocess.Popen(
            self.arguments,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            process_group=0,
        ) as process:
            try:
                output, errors = process.communicate()
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        if process.returncode != 0:
            line = shlex.join(map(str, self.arguments))
            tail = "\n".join((output + errors).splitlines()[-20:])
            raise BenchError(f"`{line}` exited with {process.returncode}:\n{tail}")
        return output.strip()

    def measure(self) -> Measurement:
        """Wall time, and the peak resident memory of the largest process."""
        # Through GNU time: a direct child would inherit this process's own peak.
        with tempfile.NamedTemporaryFile("r") as usage:
            command = self._under("time", "--format=%M", f"--output={usage.name}")
            start = time.perf_counter()
            output = command.run()
            seconds = time.perf_counter() - start
            return Measurement(seconds, int(usage.read()) * 1024, output)

    def run_on_loopback(self) -> str:
        """Like `run`, and fails if `can_trace` and the program addressed anything but loopback."""
        if not can_trace():
            return self.run()
        with tempfile.NamedTemporaryFile("r", errors="replace") as trace:
            calls = "--trace=connect,sendto,sendmsg,sendmmsg"
            output = self._under("strace", "-f", "--seccomp-bpf", calls, "-o", trace.name).run()
            found = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace.read())
        if others := set(found) - {"127.0.0.1", "::1"}:
            raise BenchError(f"{self.arguments[0]} addressed {', '.join(sorted(others))}")
        return output

    def _under(self, *wrapper: str) -> "Command":
        return replace(self, arguments=[*wrapper, *self.arguments])


def can_trace() -> bool:
    return shutil.which("strace") is not None

"""Runs in a microVM: imports the modules of a plan, and lets what they leave for later happen.

Usage: load_modules.py PLAN REPORT, whose formats are in runtime/load/load_job.cc.

One worker imports all that it can, so that shared dependencies are imported once, and a new one
goes on where that died or stuck. Nothing here is a witness: the guest's init sees what the code
does.
"""

from __future__ import annotations

import _thread
import atexit
import contextlib
import json
import os
import select
import sys
import threading
import time

# Importing typing is slow under emulation, and a base image's Python may be 3.8.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Plan = dict[str, Any]

now = time.monotonic
real_sleep = time.sleep
SIGKILL = 9


def read_proc(path: str) -> str:
    try:
        with open("/proc/" + path, encoding="latin1") as file:
            return file.read()
    except OSError:
        return ""


class StandIn:
    """Like the built-in function that it replaces, it does not become a method in a class."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__name__ = self.__qualname__ = function.__name__

    def __call__(self, *arguments: Any) -> Any:  # noqa: ANN401
        return self.function(*arguments)


class Hurry:
    """Shortens long waits. Each thread gets only so many, or an honest poller would spin."""

    MOST_WAITS = 50
    SHORT_SECONDS = 0.05

    def __init__(self) -> None:
        self.waits: dict[threading.Thread, int] = {}
        self.skipped_seconds = 0.0
        self.last_at = 0.0
        self.has_asyncio = False

    def shorten(self, seconds: float) -> float:
        if seconds is None or seconds <= self.SHORT_SECONDS:
            return seconds
        thread = threading.current_thread()
        self.waits[thread] = self.waits.get(thread, 0) + 1
        if self.waits[thread] > self.MOST_WAITS:
            return seconds
        self.last_at = now()
        return self.SHORT_SECONDS

    def install(self) -> None:
        real_time, real_wait = time.time, threading.Event.wait

        def sleep(seconds: float) -> None:
            short = self.shorten(seconds)
            real_sleep(short)
            self.skipped_seconds += seconds - short

        def wait(event: threading.Event, timeout: float = -1) -> bool:
            # The main thread waits for work that is under way, and the others for time to pass.
            if timeout == -1:
                return real_wait(event)
            is_main = threading.current_thread() is threading.main_thread()
            return real_wait(event, timeout if is_main else self.shorten(timeout))

        time.sleep = StandIn(sleep)
        time.time = StandIn(lambda: real_time() + self.skipped_seconds)
        time.monotonic = StandIn(lambda: now() + self.skipped_seconds)
        threading.Event.wait = wait  # type: ignore[method-assign, assignment]
        sys.meta_path.insert(0, self)

    def find_spec(self, *_: object, **__: object) -> None:
        """Finds nothing. Importing asyncio is slow, so this waits until a package does."""
        loop = getattr(sys.modules.get("asyncio.base_events"), "BaseEventLoop", None)
        if loop is None or self.has_asyncio:
            return
        self.has_asyncio = True
        real_call_later = loop.call_later

        def call_later(own: object, delay: float, *rest: object, **named: object) -> object:
            return real_call_later(own, self.shorten(delay), *rest, **named)

        loop.call_later = call_later


def wait_for_threads(
    hurry: Hurry, grace_seconds: int, count: int, beat: Callable[[], None]
) -> None:
    """Until there are only `count`, or the whole machine has nothing to do."""
    look_seconds = 0.4
    end = now() + grace_seconds
    while _thread._count() > count and now() < end:
        beat()
        start, idle_before = now(), float(read_proc("uptime").split()[1])
        real_sleep(look_seconds)
        idle_seconds = float(read_proc("uptime").split()[1]) - idle_before
        if idle_seconds > 0.8 * (now() - start) and now() - hurry.last_at > 2 * look_seconds:
            return


def work(plan: Plan, first: int, progress: int) -> None:
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    hurry = Hurry()
    hurry.install()
    index = first
    release, spares_start = None, 0.0

    def beat() -> None:
        os.write(progress, b"%d\n" % index)

    own_pid = os.getpid()
    for index in range(first, len(plan["modules"])):
        module = plan["modules"][index]
        beat()
        if module["release"] != release:
            release, spares_start = module["release"], now()
        if module["role"] == "spare" and now() - spares_start > plan["grace_seconds"]:
            continue
        # Some commands do their work when they are imported, and this is the least of it.
        sys.argv = [""] if module["role"] == "entry" else [module["name"], "--help"]
        hurry.waits.pop(threading.current_thread(), None)
        count = _thread._count()
        with contextlib.suppress(BaseException):
            __import__(module["name"])
        if os.getpid() != own_pid:
            return
        wait_for_threads(hurry, plan["grace_seconds"], count, beat)
        if module["role"] != "spare":
            spares_start = now()
    # A handler that waits for a thread is no fault of the module that came last.
    index = len(plan["modules"])
    beat()
    wait_for_threads(hurry, plan["grace_seconds"], 0, beat)
    atexit._run_exitfuncs()
    sys.stdout.flush()


def usage_of(pid: int) -> tuple[int, float]:
    """The bytes that it has read, and its processor time in seconds."""
    status = read_proc(f"{pid}/stat").rpartition(") ")[2].split()
    return int([*read_proc(f"{pid}/io").split()[1:], "0"][0]), sum(map(int, status[11:13])) / 100


def supervise(plan: Plan, first: int, report: str) -> int:
    """Returns the index at which to go on."""
    ours, theirs = os.pipe()
    worker = os.fork()
    if worker == 0:
        try:
            work(plan, first, theirs)
        finally:
            os._exit(0)
    os.close(theirs)
    modules = [*plan["modules"], {"release": None, "role": "exit"}]
    index, trouble, is_open = first, None, True
    release_start = last_at = now()
    last_bytes, last_cpu_seconds = 0, 0.0
    while trouble is None:
        has_exited = os.waitpid(worker, os.WNOHANG)[0] != 0
        told = b""
        if select.select([ours] * is_open, [], [], 0.5 if is_open and not has_exited else 0.05)[0]:
            told = os.read(ours, 1 << 16)
            is_open = bool(told)
        last_line = [b"", *told.split()][-1]
        if last_line.isdigit() and index < int(last_line) < len(modules):
            if modules[int(last_line)]["release"] != modules[index]["release"]:
                release_start = now()
            index = int(last_line)
        if has_exited:
            os.close(ours)
            return index + 1
        read_bytes, cpu_seconds = usage_of(worker)
        # Reading more files is progress: a large package is slow to import, and has not hung.
        if told or read_bytes > last_bytes + 512:
            last_at, last_bytes, last_cpu_seconds = now(), read_bytes, cpu_seconds
        stalled = now() - last_at
        is_idle = cpu_seconds - last_cpu_seconds < stalled / 10
        is_waiting = is_idle and stalled > min(plan["grace_seconds"], plan["patience_seconds"])
        if is_waiting and modules[index]["role"] != "entry":
            trouble = ""
        elif stalled > plan["patience_seconds"]:
            trouble = "hung"
        elif now() - release_start > plan["most_seconds"]:
            trouble = "slow"

    os.killpg(worker, SIGKILL)
    os.waitpid(worker, 0)
    os.close(ours)
    if not trouble or index == len(plan["modules"]):
        return index + 1
    with open(report, "a") as file:
        file.write(f"{trouble} {index}\n")
    return next(
        later
        for later in range(index, len(modules))
        if modules[later]["release"] != modules[index]["release"]
    )


def is_anything_left() -> bool:
    for pid in os.listdir("/proc"):
        if pid.isdigit() and int(pid) != os.getpid():
            status = read_proc(pid + "/status")
            if f"\nUid:\t{os.getuid()}\t" in status and "\nState:\tZ" not in status:
                return True
    return False


def main(plan_file: str, report: str) -> None:
    with open(plan_file, encoding="utf-8") as file:
        plan = json.load(file)
    index = 0
    while index < len(plan["modules"]):
        index = supervise(plan, index, report)
    # Helpers end when their parent does, and a detached process gets the time to act.
    end = now() + plan["grace_seconds"]
    while now() < end and is_anything_left():
        real_sleep(0.2)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""From an image to a finished command."""

import json
import os
import shutil
import statistics
from dataclasses import replace
from pathlib import Path

from .. import report
from ..context import Context
from ..folders import make_empty
from ..process import Command, note
from ..tidegate import Tidegate

#: Dependencies of the workload that each load many packages.
LARGE_TREE = ("express", "webpack", "eslint", "@babel/preset-env", "@aws-sdk/client-s3")


def time_runs(command: Command, evidence: Path, repeats: int) -> tuple[list[str], list[float]]:
    """Gives the cells of a row, and the median seconds in all and in the sandbox."""
    # The first run fetches the kernel and takes the snapshot.
    command.run()
    whole, checking, sandbox = [], [], []
    for _ in range(repeats):
        whole.append(command.measure().seconds)
        recorded = json.loads(evidence.read_text())
        checking.append(recorded["result"]["image_check_ms"] / 1000)
        sandbox.append(recorded["result"]["sandbox_ms"] / 1000)
    accelerator = recorded["contract"]["accelerator"] or ""
    cells = [accelerator, *map(report.seconds, (whole, checking, sandbox))]
    return cells, [statistics.median(whole), statistics.median(sandbox)]


def run(context: Context) -> str:
    folder = make_empty(context.work / "suites" / "run")
    project, evidence, policy = folder / "project", folder / "evidence.json", folder / "policy.toml"
    tidegate = Tidegate(context)
    context.workload.copy_to(project, context.registry.url)
    tidegate.share_runtime_with(project)
    image = tidegate.command("build", "--scripts=skip", project).run()
    # With the user's environment, since the kernel's mirror may need a proxy or a CA.
    Command(tidegate.command("run", image, "--", "true").arguments).run()

    def command(*options: str | Path, words: tuple[str, ...] = ("true",)) -> Command:
        return tidegate.command("run", image, "--evidence", evidence, *options, "--", *words)

    loading = ("node", "-e", ";".join(f"require('{name}')" for name in LARGE_TREE))

    note("Running from a snapshot, and with a cold boot")
    restored = command()
    cold = replace(restored, environment={**context.environment(folder), "TIDEGATE_COLD_BOOT": "1"})
    fast_cells, fast = time_runs(restored, evidence, context.repeats)
    cold_cells, slow = time_runs(cold, evidence, context.repeats)
    rows = [["microVM, from a snapshot", *fast_cells], ["microVM, cold boot", *cold_cells]]
    note("Loading a large tree")
    loaded = time_runs(command(words=loading), evidence, context.repeats)[0]
    rows.append(["microVM, from a snapshot, `require` of a large tree", *loaded])
    remarks = (
        f"A snapshot is {slow[0] / fast[0]:.1f} times as fast as a cold boot in all, "
        f"and {slow[1] / fast[1]:.1f} times in the sandbox alone. "
        f"The large tree is {', '.join(LARGE_TREE)}; the other rows run `true`."
    )
    if os.geteuid() == 0 and shutil.which("runsc"):
        home_policy = (tidegate.home / "policy.toml").read_text()
        policy.write_text(home_policy + '[sandbox]\nmin_isolation = "gvisor"\n')
        gvisor = ("--policy", policy, "--isolation", "gvisor")
        for name, words in (("gVisor", ("true",)), ("gVisor, `require` of a large tree", loading)):
            cells = time_runs(command(*gvisor, words=words), evidence, context.repeats)[0]
            rows.append([name, *cells])
    else:
        remarks += " gVisor was not timed: it needs root and runsc."
    header = ["`run IMAGE`", "accelerator", "in all", "checking the image", "sandbox"]
    return f"{report.table(header, rows)}\n\n{remarks}"

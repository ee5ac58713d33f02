# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
"""Time a healthy program under "gompd run --report", and the merge of reports."""

from __future__ import annotations

import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from common import (
    GOMPD,
    Settings,
    compile_program,
    environment,
    heading,
    paired,
    row,
    run,
    timer,
    verdict,
)

PAIRS = 7
RUNS = 3
GROWTH = 12
STUCK, KILLED = 1, -9

# With more threads than CPUs, spinning would have the run time the scheduler.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}

# Some seconds each, so that the watcher peeks several times.
HEALTHY: dict[str, tuple[list[str], Settings]] = {
    "none": (["parallel", "0"], {}),
    "recursive tasks": (["queens", "16"], {}),
    "empty regions": (["parallel", "3000000"], {}),
    "nested regions, which start threads": (["nested", "30000"], PASSIVE),
}


def watched_program() -> None:
    heading(
        f"Wall time with --report over that without: {PAIRS} pairs",
        *("Work", "Without, s", "Ratio (quartiles)", "Added, ms"),
    )
    program = compile_program("constructs")
    with tempfile.TemporaryDirectory() as reports:
        for name, (work, settings) in HEALTHY.items():
            ratio = paired(
                timer([GOMPD, "run", "--report", reports, program, *work], settings),
                timer([GOMPD, "run", program, *work], settings),
                PAIRS,
            )
            added = 1000 * ratio.base * (ratio.median - 1)
            row(name, f"{ratio.base:.3f}", ratio, f"{added:.0f}")
        if os.listdir(reports):
            raise SystemExit("A healthy program got a report.")


def real_report() -> str:
    """The report on a deadlock of 8 threads."""
    program = compile_program("stuck")
    with tempfile.TemporaryDirectory() as reports:
        options = ["--report", reports, "--kill-if-stuck"]
        run([GOMPD, "run", *options, program, "8", "0", "0"], status=KILLED)
        return next(Path(reports).glob("*.json")).read_text()


def merge(reports: str) -> tuple[float, float]:
    """The seconds and MiB of "gompd why REPORTS"."""
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    command = [GOMPD, "why", reports]
    pid = os.posix_spawn(GOMPD, command, environment({}), file_actions=quiet)
    _, status, usage = os.wait4(pid, 0)
    if os.waitstatus_to_exitcode(status) != STUCK:
        raise SystemExit("The merge found no deadlock.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def merging() -> None:
    heading(f"Merging reports: medians of {RUNS}", "Reports", "Seconds", "MiB")
    report, seconds = json.loads(real_report()), []
    for count in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as reports:
            for rank in range(count):
                report["batch"].update(rank=rank, ranks=count)
                Path(reports, f"{rank}.json").write_text(json.dumps(report))
            runs = [merge(reports) for _ in range(RUNS)]
        took, memory = (statistics.median(column) for column in zip(*runs))
        row(f"{count:,}", f"{took:.2f}", f"{memory:.0f}")
        seconds.append(took)
    slower = seconds[1] / seconds[0]
    print(f"\nTime grows {slower:.1f}-fold, {verdict(slower, GROWTH)}")


if __name__ == "__main__":
    watched_program()
    merging()

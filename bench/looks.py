# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
"""Measure "gompd why" beside eu-stack and gdb: the pause, the time and the memory."""

from __future__ import annotations

import mmap
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from commands import BATCH, GROWTH, deadlock
from common import (
    BASELINE,
    GDB,
    GOMPD,
    OURS,
    Settings,
    compile_program,
    environment,
    heading,
    row,
    run,
    verdict,
)

RUNS = 7
STUCK = 1
PAUSE_MS, MANY_THREADS_PAUSE_MS, SHARE_OF_ATTACH, MEMORY_MB = 10, 50, 0.25, 60
RUNTIMES = {"ours": OURS, "unpatched": BASELINE}
SCIPY = """import ctypes, sys
import scipy.integrate, scipy.io, scipy.signal, scipy.stats
library, threads, file, cpu = sys.argv[1:]
ctypes.CDLL(library).spin(int(threads), file.encode(), int(cpu))"""

# The tools keep off the CPU of the thread that watches the clock.
CLOCK_CPU, *TOOL_CPUS = os.sched_getaffinity(0)


@dataclass
class Cost:
    pause_ms: float
    seconds: float
    megabytes: float


Meter = Callable[[Sequence[str]], Cost]


def cost_of(command: Sequence[str], status: int = 0) -> Cost:
    """The memory is the peak of COMMAND's largest process."""
    start = time.perf_counter()
    run(["/usr/bin/time", "-q", "-o", "peak", "-f", "%M", *command], status=status)
    seconds = time.perf_counter() - start
    return Cost(0, seconds, int(Path("peak").read_text()) * 1024 / 1e6)


def median(costs: list[Cost]) -> Cost:
    return Cost(*(statistics.median(each) for each in zip(*map(astuple, costs))))


@contextmanager
def spinning(
    command: list[str], threads: int, runtime: Settings
) -> Iterator[tuple[str, Meter]]:
    """Give the pid of COMMAND, and what measures a tool that looks at it."""
    file = Path("gap")
    file.write_bytes(bytes(8))
    with file.open("r+b") as opened:
        gap = memoryview(mmap.mmap(opened.fileno(), 8)).cast("Q")

    def meter(tool: Sequence[str]) -> Cost:
        gap[0] = 0
        cost = cost_of(tool)
        time.sleep(0.01)
        return Cost(gap[0] / 1e6, cost.seconds, cost.megabytes)

    settings = {**runtime, "GOMP_SPINCOUNT": "0", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        [*command, str(threads), str(file), str(CLOCK_CPU)], env=environment(settings)
    ) as process:
        try:
            while not gap[0]:
                assert process.poll() is None
                time.sleep(0.2)
            yield str(process.pid), meter
        finally:
            process.kill()


def one_program(name: str, command: list[str], threads: int, runtime: str) -> None:
    with spinning(command, threads, RUNTIMES[runtime]) as (pid, meter):
        tools = [GOMPD, "why", pid], ["eu-stack", "-p", pid], [GDB, *BATCH, "-p", pid]
        runs = [[meter(tool) for tool in tools] for _ in range(RUNS)]
        maps = Path(f"/proc/{pid}/maps").read_text()
    libraries = len(set(re.findall(r"/\S+\.so\b\S*", maps)))
    ours, stack, gdb = (median(list(column)) for column in zip(*runs))
    allowed = max(PAUSE_MS, round(2 * stack.pause_ms))
    share = ours.seconds / gdb.seconds
    verdicts = [
        verdict(ours.pause_ms, allowed if threads == 4 else MANY_THREADS_PAUSE_MS)
    ]
    if libraries >= 90:
        verdicts += verdict(share, SHARE_OF_ATTACH), verdict(ours.megabytes, MEMORY_MB)
    row(
        f"{name}, {threads} threads, {libraries} libraries",
        runtime,
        ", ".join(f"{each.pause_ms:.1f}" for each in (ours, stack, gdb)),
        ", ".join(f"{each.seconds:.3f}" for each in (ours, stack, gdb)),
        f"{share:.2f}",
        ", ".join(f"{each.megabytes:.0f}" for each in (ours, stack, gdb)),
        "; ".join(verdicts),
    )


def beside_others() -> None:
    heading(
        f"gompd why, eu-stack and gdb's attach: medians of {RUNS}",
        *("Program", "libgomp", "Pause, ms", "Seconds", "Of gdb's", "MB", "Targets"),
    )
    library = os.path.abspath("libpaused.so")
    os.replace(compile_program("paused", "-shared", "-fPIC"), library)
    small = [compile_program("paused")]
    python = ["/usr/bin/python3", "-c", SCIPY, library]
    for runtime in RUNTIMES:
        one_program("C", small, 4, runtime)
        one_program("C", small, 256, runtime)
        one_program("Python with SciPy", python, 4, runtime)


def cost_of_deadlock(stuck: str, runtime: str, size: tuple[int, int, int]) -> Cost:
    """SIZE is threads, tasks and MiB of heap.  With a heap, read a core."""
    with deadlock(stuck, *size, runtime=RUNTIMES[runtime]) as target:
        if size[2]:
            run([GDB, *BATCH, "-p", target, "-ex", "gcore large.core"])
            target = "large.core"
        cost = median([cost_of([GOMPD, "why", target], STUCK) for _ in range(3)])
    Path("large.core").unlink(missing_ok=True)
    return cost


def growth() -> None:
    heading(
        "Growth for ten times the work: medians of 3",
        *("From, to", "libgomp", "Seconds", "Time grows", "MB", "Memory grows"),
    )
    stuck = compile_program("stuck")
    for runtime in RUNTIMES:
        for name, *sizes in (
            ("100, 1,000 threads", (100, 0, 0), (1000, 0, 0)),
            ("10,000, 100,000 tasks", (2, 10_000, 0), (2, 100_000, 0)),
            ("cores with 200 MiB, 2,000 MiB of heap", (2, 0, 200), (2, 0, 2000)),
        ):
            few, many = (cost_of_deadlock(stuck, runtime, size) for size in sizes)
            slower, larger = many.seconds / few.seconds, many.megabytes / few.megabytes
            row(
                *(name, runtime, f"{few.seconds:.2f}, {many.seconds:.2f}"),
                f"{slower:.1f}, {verdict(slower, GROWTH)}",
                f"{few.megabytes:.0f}, {many.megabytes:.0f}",
                f"{larger:.1f}, {verdict(larger, GROWTH)}",
            )


if __name__ == "__main__":
    os.sched_setaffinity(0, TOOL_CPUS)
    beside_others()
    growth()

# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
"""Time the commands on large deadlocks, against what gdb itself takes."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from common import (
    DEBUG,
    GDB,
    GOMPD,
    LLVM,
    OURS,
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
BATCH = ["-nx", "-q", "-batch"]
LLVM_PLUGIN = Path("/usr/lib/llvm-19/share/gdb/python/ompd/__init__.py")

# Run in gdb: one command's seconds, and the most that it adds to gdb's memory.
MEASURE = """python
import time
def kib(name):
    lines = open("/proc/self/status")
    return next(int(line.split()[1]) for line in lines if line.startswith(name))
open("/proc/self/clear_refs", "w").write("5")
before, start = kib("VmRSS"), time.perf_counter()
gdb.execute({command!r}, to_string=True)
print("measured", time.perf_counter() - start, kib("VmHWM") - before)
end
"""


@contextmanager
def deadlock(
    program: str,
    threads: int,
    tasks: int = 0,
    mebibytes: int = 0,
    runtime: Settings = OURS,
) -> Iterator[str]:
    """Give the pid of PROGRAM, once all of its threads are asleep."""
    with subprocess.Popen(
        [program, str(threads), str(tasks), str(mebibytes)],
        env=environment({**runtime, "GOMP_SPINCOUNT": "0", "OMP_STACKSIZE": "256K"}),
        stdout=subprocess.PIPE,
    ) as process:
        try:
            assert process.stdout is not None and process.stdout.readline()
            states = list(Path(f"/proc/{process.pid}/task").glob("*/stat"))
            while any(") R " in state.read_text() for state in states):
                time.sleep(0.01)
            yield str(process.pid)
        finally:
            process.kill()


def in_gdb(pid: str, command: str) -> tuple[float, float]:
    """The seconds and KiB of COMMAND, as the first in a fresh gdb."""
    script = Path("measure.gdb")
    script.write_text(MEASURE.format(command=command))
    output = run([GOMPD, "gdb", *BATCH, "-p", pid, "-x", str(script)])
    found = re.search(r"^measured (\S+) (\S+)", output, re.MULTILINE)
    if found is None:
        raise SystemExit(output)
    return float(found[1]), float(found[2])


def seconds_in_gdb(pid: str, command: str) -> Callable[[], float]:
    return lambda: in_gdb(pid, command)[0]


def compare(
    name: str, ours: Callable[[], float], other: Callable[[], float], limit: float
) -> None:
    ratio = paired(ours, other, PAIRS)
    row(name, f"{ratio.base:.3f}", ratio, verdict(ratio.median, limit))


def against_gdb(stuck: str) -> None:
    heading(
        f"Time over plain gdb's: {PAIRS} pairs",
        *("Ours, against gdb's", "gdb, s", "Ratio (quartiles)", "Target"),
    )
    with deadlock(stuck, 256) as pid:
        everything = "thread apply all bt -no-filters"
        for command in ("info omp threads", "omp why"):
            compare(
                f"`{command}`, `{everything}`; 256 threads",
                *(seconds_in_gdb(pid, command), seconds_in_gdb(pid, everything), 1),
            )

    # The program makes many threads, regions and tasks on the way.
    program = compile_program("constructs")
    session = [*BATCH, "-ex", "set breakpoint pending on", "-ex", "break exit"]
    arguments = ["--args", program, "nested", "500"]
    plain = timer([GDB, *session, "-ex", "run", *arguments])
    ours = timer([GOMPD, "gdb", *session, "-ex", "run", *arguments])
    compare("running to a breakpoint", ours, plain, 1.1)
    if LLVM and LLVM_PLUGIN.exists():
        settings = [f"set environment {k}={v}" for k, v in {**LLVM, **DEBUG}.items()]
        start = [word for line in settings for word in ("-ex", line)]
        plugin = ["-x", str(LLVM_PLUGIN), "-ex", "ompd init", "-ex", "continue"]
        ratio = paired(
            timer([GDB, *session, *start, *plugin, *arguments]),
            timer([GDB, *session, *start, "-ex", "run", *arguments]),
            RUNS,
        )
        row("the same, LLVM's plug-in and runtime", f"{ratio.base:.3f}", ratio, "")


def growth(stuck: str) -> None:
    heading(
        f"Growth for ten times the work: medians of {RUNS}",
        *("Command", "From, to", "Seconds", "Time grows", "MiB", "Memory grows"),
    )
    for name, sizes, commands in (
        ("100, 1,000 threads", ((100, 0), (1000, 0)), ("info omp threads",)),
        ("10,000, 100,000 tasks", ((2, 10_000), (2, 100_000)), ("info omp tasks",)),
    ):
        for command in (*commands, "omp why"):
            costs = []
            for threads, tasks in sizes:
                with deadlock(stuck, threads, tasks) as pid:
                    runs = [in_gdb(pid, command) for _ in range(RUNS)]
                costs.append([statistics.median(column) for column in zip(*runs)])
            (few_s, few_kib), (many_s, many_kib) = costs
            slower, larger = many_s / few_s, many_kib / few_kib
            row(
                *(f"`{command}`", name, f"{few_s:.2f}, {many_s:.2f}"),
                f"{slower:.1f}, {verdict(slower, GROWTH)}",
                f"{few_kib / 1024:.0f}, {many_kib / 1024:.0f}",
                f"{larger:.1f}, {verdict(larger, GROWTH)}",
            )


if __name__ == "__main__":
    os.environ["GDB"] = GDB
    stuck_program = compile_program("stuck")
    against_gdb(stuck_program)
    growth(stuck_program)

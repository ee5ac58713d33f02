# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
"""What the benchmarks share: the build's paths, paired timing and reporting.

"make bench" runs them in the build's bench directory, with the paths in the
environment.
"""

from __future__ import annotations

import os
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
BUILD = Path(os.environ["BENCH_BUILD"])
GOMPD = str(BUILD / "bin/gompd")
GDB = os.environ.get("GDB") or "gdb"
TIME_LIMIT = 600

# The settings that select each runtime for a program linked with libgomp.
BASELINE = {"LD_LIBRARY_PATH": str(BUILD / "baseline/lib")}
OURS = {"LD_LIBRARY_PATH": str(BUILD / "runtime/lib")}
DEBUG = {"OMP_DEBUG": "enabled"}
LLVM_LIBRARY = Path(os.environ["BENCH_LLVM"]) / "lib/libomp.so"
LLVM = {"LD_PRELOAD": str(LLVM_LIBRARY)} if LLVM_LIBRARY.exists() else None

Settings = Mapping[str, str]


def environment(settings: Settings) -> dict[str, str]:
    """The user's environment, with SETTINGS for its OpenMP variables."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "GOMP_"))}
    return {**kept, "DEBUGINFOD_URLS": "", **settings}


def compile_program(name: str, *flags: str) -> str:
    """Build bench/NAME.c as a user would, and return the program's path."""
    program = str(Path(name).resolve())
    compiler = [*shlex.split(os.environ["CC"]), "-g", "-O2", "-fopenmp"]
    source = str(SOURCES / f"{name}.c")
    run([*compiler, "-foffload=disable", source, *flags, "-o", program])
    return program


def run(
    command: Sequence[str], settings: Settings | None = None, status: int = 0
) -> str:
    """Return all that COMMAND prints.  It must exit with STATUS."""
    done = subprocess.run(
        command,
        env=environment(settings or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=TIME_LIMIT,
    )
    if done.returncode != status:
        raise SystemExit(f"{shlex.join(command)}: {done.returncode}\n{done.stdout}")
    return done.stdout


def timer(
    command: Sequence[str], settings: Settings | None = None, status: int = 0
) -> Callable[[], float]:
    """Return a function that runs COMMAND and gives its seconds."""

    def measure() -> float:
        start = time.perf_counter()
        run(command, settings, status)
        return time.perf_counter() - start

    return measure


@dataclass
class Ratio:
    """The median of paired ratios, their quartiles, and the second's median."""

    median: float
    low: float
    high: float
    base: float

    def __str__(self) -> str:
        return f"{self.median:.3f} ({self.low:.3f} to {self.high:.3f})"


def paired(
    first: Callable[[], float], second: Callable[[], float], pairs: int
) -> Ratio:
    """Compare two measurements.  They take turns to lead, so drift cancels."""
    first(), second()
    ratios, bases = [], []
    for pair in range(pairs):
        a, b = (first(), second()) if pair % 2 else (second(), first())[::-1]
        ratios.append(a / b)
        bases.append(b)
    low, median, high = statistics.quantiles(ratios, n=4)
    return Ratio(median, low, high, statistics.median(bases))


def verdict(value: float, limit: float) -> str:
    return f"at most {limit:g}: {'met' if value <= limit else 'MISSED'}"


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    """Print a line of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)

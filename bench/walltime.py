# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
"""Time our runtime against the unpatched one, on empty constructs and real work."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Sequence

from common import (
    BASELINE,
    LLVM,
    OURS,
    Settings,
    compile_program,
    heading,
    paired,
    row,
    timer,
    verdict,
)

# Many short runs: a virtual machine's speed drifts from second to second.
PAIRS = int(os.environ.get("BENCH_PAIRS", "101"))
PEER_PAIRS = 3
CPUS = len(os.sched_getaffinity(0))

# About a twentieth of a second each.
REPEATS = {
    "parallel": 50_000,
    "barrier": 120_000,
    "lock": 6_000_000,
    "critical": 6_000_000,
    "undeferred": 4_000_000,
    "deferred": 600_000,
    "contended": 3_000_000,
    "nested": 40,
}

MULTIPLY = """
import ctypes
n = 1000
a, c = ((ctypes.c_double * n**2)() for _ in range(2))
one = ctypes.c_double(1)
blas = ctypes.CDLL("libopenblas.so.0")
for _ in range(3):
    blas.cblas_dgemm(101, 111, 111, n, n, n, one, a, n, a, n, one, c, n)
assert "libgomp" in open("/proc/self/maps").read()
"""
BLUR = "-size 600x600 gradient: -blur 0x6 -swirl 90 null:"


def compare(
    name: str,
    command: Sequence[str],
    limit: float,
    libraries: str = "",
    **settings: str,
) -> None:
    """LIBRARIES is a further directory to search."""

    def on(runtime: Settings) -> Settings:
        path = filter(None, [runtime.get("LD_LIBRARY_PATH"), libraries])
        return {**runtime, **settings, "LD_LIBRARY_PATH": ":".join(path)}

    base = timer(command, on(BASELINE))
    ours = paired(timer(command, on(OURS)), base, PAIRS)
    peer = "not measured"
    if LLVM:
        peer = f"{paired(timer(command, on(LLVM)), base, PEER_PAIRS).median:.2f}"
    row(name, f"{ours.base:.3f}", ours, verdict(ours.median, limit), peer)


def main() -> None:
    program = compile_program("constructs")
    heading(
        f"Wall time over the unpatched libgomp's: {PAIRS} pairs, {CPUS} CPUs",
        *("Work", "Unpatched, s", "Ours (quartiles)", "Target", "LLVM"),
    )
    same = timer([program, "parallel", str(REPEATS["parallel"])], BASELINE)
    noise = paired(same, same, PAIRS)
    row("noise: the unpatched twice", f"{noise.base:.3f}", noise, "", "")
    for name, repeats in REPEATS.items():
        threads = CPUS if name == "contended" else 2
        compare(name, [program, name, str(repeats), str(threads)], 1.05)
    # With more threads than CPUs, spinning makes the row above time the scheduler.
    nested = [program, "nested", "500"]
    compare("nested, not spinning", nested, 1.05, OMP_WAIT_POLICY="passive")

    compare("recursive tasks", [program, "queens", "14", str(CPUS)], 1.01)
    blas = glob.glob("/usr/lib/*/openblas-openmp")
    if blas:
        python = ["/usr/bin/python3", "-c", MULTIPLY]
        compare("OpenBLAS", python, 1.01, blas[0])
    else:
        row("OpenBLAS", "needs libopenblas0-openmp")
    if shutil.which("convert"):
        compare("ImageMagick", ["convert", *BLUR.split()], 1.01)
    else:
        row("ImageMagick", "needs imagemagick")


if __name__ == "__main__":
    main()

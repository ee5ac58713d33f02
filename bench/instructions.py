# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
"""Count what the hooks add to each construct, and to a program's start."""

from __future__ import annotations

import re
import sys

from common import (
    BASELINE,
    DEBUG,
    LLVM,
    OURS,
    Settings,
    compile_program,
    heading,
    row,
    run,
    verdict,
)

# What may be added without OMP_DEBUG.  With it, twice as much.
BUDGETS = {
    "parallel": 80,
    "barrier": 24,
    "lock": 5,
    "critical": 5,
    "undeferred": 18,
    "deferred": 24,
    "chunks": 0,
}
# LLVM's threads spin in these, for as long as valgrind lets them.
SPINNING = ("parallel", "barrier")
REPEATS = 2000
TLS_BUDGET = 64


def number_after(label: str, text: str) -> int:
    found = re.search(rf"{label} *([0-9,]+)", text)
    if found is None:
        raise SystemExit(f"no {label!r} in:\n{text}")
    return int(found[1].replace(",", ""))


def instructions(program: str, construct: str, settings: Settings) -> int:
    """Those of one CONSTRUCT: the difference of two runs leaves out the start."""
    tool = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null"]
    few, many = (
        number_after(
            "Collected :",
            run(
                [*tool, program, construct, str(count)],
                {"GOMP_SPINCOUNT": "0", **settings},
            ),
        )
        for count in (REPEATS, 2 * REPEATS)
    )
    return round((many - few) / REPEATS)


def count_constructs(program: str) -> bool:
    heading(
        "Instructions per empty construct",
        *("Construct", "Unpatched", "Added", "Added with OMP_DEBUG"),
        "LLVM adds with OMP_DEBUG",
    )
    met = True
    for construct, budget in BUDGETS.items():
        base = instructions(program, construct, BASELINE)
        quiet = instructions(program, construct, OURS) - base
        loud = instructions(program, construct, {**OURS, **DEBUG}) - base
        peer: object = "not measured"
        if LLVM and construct not in SPINNING:
            peer = instructions(program, construct, {**LLVM, **DEBUG})
            peer = peer - instructions(program, construct, LLVM)
        row(
            *(construct, base, f"{quiet}, {verdict(quiet, budget)}"),
            *(f"{loud}, {verdict(loud, 2 * budget)}", peer),
        )
        met &= quiet <= budget and loud <= 2 * budget
    return met


def start_costs(program: str, settings: Settings) -> tuple[int, int, int]:
    """The bytes of TLS, and the allocations and opened files of a short run."""
    library = settings["LD_LIBRARY_PATH"] + "/libgomp.so.1"
    segments = run(["readelf", "-lW", library]).splitlines()
    tls = next(line for line in segments if line.split()[:1] == ["TLS"])
    command = [program, "parallel", "1"]
    trace = run(["valgrind", "--trace-syscalls=yes", *command], settings)
    opened = re.findall(r"sys_openat \( [^(]*\(([^)]*)\)", trace)
    return (
        int(tls.split()[5], 16),
        number_after("total heap usage:", trace),
        len({path.rpartition("/")[2] for path in opened}),
    )


def count_start(program: str) -> bool:
    heading("The start, up to a first region", "Cost", "Unpatched", "Added")
    names = {"bytes of TLS": TLS_BUDGET, "allocations": 0, "files opened": 0}
    costs = zip(start_costs(program, BASELINE), start_costs(program, OURS))
    met = True
    for (name, budget), (base, ours) in zip(names.items(), costs):
        row(name, base, f"{ours - base}, {verdict(ours - base, budget)}")
        met &= ours - base <= budget
    return met


if __name__ == "__main__":
    constructs = compile_program("constructs")
    sys.exit(not count_constructs(constructs) & count_start(constructs))

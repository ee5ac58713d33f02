# Each scenario tells its story, at both levels, live and from a core.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import json
from pathlib import Path

from as_user import (
    LEVELS,
    NO_GDB,
    agree,
    at,
    build,
    check,
    gompd,
    has_libdw,
    hung,
    in_gdb,
    shows,
)

CYCLE = "lock-cycle.c"
REENTRY = "critical-reentry.f90"
EVENT = "unfulfilled-event.c"
CRASH = "crash-in-task.c"

# The finding, the exit status, and what the user must learn.  The first pattern
# is for the first line.
STORIES = {
    CYCLE: (
        "lock-cycle",
        1,
        [
            r"Deadlock.*checking_lock and savings_lock",
            r"OpenMP 0/2\) holds checking_lock, waits for savings_lock +transfer at "
            rf"{at(CYCLE, '(to)')}",
            r"OpenMP 1/2\) holds savings_lock, waits for checking_lock +transfer at "
            rf"{at(CYCLE, '(to)')}",
            rf"in the parallel region at {at(CYCLE, 'omp parallel')}, in main",
        ],
    ),
    REENTRY: (
        "lock-cycle",
        1,
        [
            r"Deadlock.*waits for critical \(logging\), which it holds itself",
            r"holds critical \(logging\).*journal::record at "
            rf"{at(REENTRY, '!$omp critical')}",
            r"Threads \d(-|, )\d .* wait for critical \(logging\) +solver at",
        ],
    ),
    "abandoned-lock.c": (
        "abandoned-lock",
        1,
        [
            r"Deadlock: table_lock.*\(OpenMP 2/4\), which has reached the end of the "
            r"region",
            r"0-1, 3 of 4\) wait for table_lock +insert at "
            rf"{at('abandoned-lock.c', 'omp_set_lock')}",
        ],
    ),
    "barrier-mismatch.c": (
        "barrier-mismatch",
        1,
        [
            r"Deadlock.*\(OpenMP 1, 3 of 4\) wait at a barrier in smooth at "
            r"barrier-mismatch.c"
            r".*\(OpenMP 0, 2 of 4\) are at the end of the region and will never come",
            rf"called from main at {at('barrier-mismatch.c', 'smooth ();')}$",
        ],
    ),
    EVENT: (
        "unfulfilled-event",
        1,
        [
            rf"Deadlock.*event of the detached task at {at(EVENT, 'detach(')}, in "
            r"exchange_halo",
            rf"task at {at(EVENT, 'depend(in')}.*depend\(in: halo\[0\]\), is blocked",
            rf"waits at a taskwait +exchange_halo at {at(EVENT, 'omp taskwait')}",
        ],
    ),
    "forked-child.c": (
        "forked-child",
        1,
        [
            r"Deadlock.*pool from before the fork, whose 2 threads",
            r"parallel region at forked-child.c:\d+, in count_threads",
            r"omp_pause_resource_all",
        ],
    ),
    "straggler.c": (
        "straggler",
        0,
        [
            r"3 threads wait for .*\(OpenMP 3/4\), which is in read, called from "
            rf"read_input at {at('straggler.c', 'read (ends')}",
            r"cannot tell",
        ],
    ),
    "worker-stack.c": (
        "stack-overflow",
        1,
        [
            r"Stack overflow: .*OpenMP 1/2.*stack of 1 MiB in integrate at.*past its "
            r"end",
            r"OMP_STACKSIZE",
        ],
    ),
    CRASH: (
        "crash",
        1,
        [
            rf"Crash: .*SIGSEGV \(null pointer.* in update_cell at {at(CRASH, '+= 1')}",
            r"(?s)#0 +update_cell.*sweep \[task.*sweep \(row.*solve \[parallel region"
            r".*solve \(step=41\).*main \(\)",
        ],
    ),
}


def tells(name, result, status, patterns):
    first, *rest = patterns
    shows(name, result.stdout + result.stderr, rf"\A.*{first}", *rest)
    check(f"{name}: exit status", result.returncode == status, result)


def is_whole(report):
    """Tell whether every id in the findings of REPORT names a row."""
    tables = {"thread": "threads", "task": "tasks", "lock": "locks"}
    tables.update(barrier="regions", event="tasks")
    return all(
        any(row["id"] == part["id"] for row in report[tables[part["type"]]])
        for finding in report["findings"]
        for part in finding["causes"] + finding["waiters"] + finding["bystanders"]
    )


def examine(source, level, kind, status, patterns):
    program = build(source, level)
    if program is None:
        return
    name, core = program.name, Path(f"{program.name}.core")
    save = "omp why -json", f"gcore {core}"
    if kind in ("crash", "stack-overflow"):
        _, text, data, _ = in_gdb([program], "run", "omp why", *save)
        shows(f"{name} live", text, rf"\A.*{patterns[0]}", *patterns[1:])
    else:
        with hung(program, forks=kind == "forked-child") as pid:
            tells(f"{name} live", gompd("why", str(pid)), status, patterns)
            if has_libdw():
                result = gompd("why", str(pid), env=NO_GDB)
                tells(f"{name} live, with no gdb", result, status, patterns)
                agree(f"{name} live", pid)
            data, _ = in_gdb(pid, *save)
    tells(f"{name} core", gompd("why", program, core), status, patterns)
    if has_libdw():
        result = gompd("why", core, env=NO_GDB)
        tells(f"{name} core, with no gdb", result, status, patterns)
        agree(f"{name} core", program, core)
    core.unlink()
    report = json.loads(data)
    first = report["findings"][0]
    is_stuck = status == 1 and kind not in ("crash", "stack-overflow")
    check(
        f"{name} JSON",
        (report["schema"], first["kind"], first["stuck"]) == (1, kind, is_stuck)
        and is_whole(report),
        data,
    )


for source, story in STORIES.items():
    for level in LEVELS:
        examine(source, level, *story)

# The values that tasks have captured, and "omp task".
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import re

from as_user import LEVELS, at, can_build, check, in_gdb, session, shows
from inspecting import RUNTIMES, program

TO_PAUSE = "break pause_here", "run"
SOURCE = "inspect/queue.c"

for runtime, start in RUNTIMES.items():
    for level in LEVELS:
        label, queue = f"{runtime} {level}", program("queue.c", level)
        _, output, listing, _, _, again, folded = in_gdb(
            [queue],
            *TO_PAUSE,
            "info omp tasks -all",
            "thread 2",
            "omp why",
            "info omp tasks -all",
            "info omp tasks",
            start=start,
        )
        made = re.findall(r"^made (.*)", output, re.M)
        found = re.findall(r"Task (\d+): task at \S+, in \w+: (\w+).*\n +(.*)", listing)
        number = {values: int(task) for task, _, values in found}
        shown = sorted((values, state) for _, state, values in found)
        wanted = [
            (f"{values}, done = 7 (shared)", state)
            for values, state in zip(made, ("running", "blocked", "blocked"))
        ]
        if not check(
            f"{label}: captured values",
            shown == [*wanted, ("spare = 44", "queued")],
            output + listing,
        ):
            continue
        check(f"{label}: the numbers stay", listing == again, again)
        shows(
            f"{label}: a folded row",
            folded,
            *(rf"^ +\d+: {values}" for values in made[1:]),
        )

        running, blocked, _ = (number[values] for values, _ in wanted)
        session(
            label,
            [queue],
            [
                *TO_PAUSE,
                [f"omp task {number['spare = 44']}", r"Switching to task .*: queued"],
                ["omp print spare + 1", r"^\d+ +45$"],
                [
                    "omp backtrace",
                    r"\ATask \d+, queued:\n#0 +make_tasks \[task at line",
                    r"created that task",
                    rf"main .* at {at(SOURCE, 'make_tasks (argc')}",
                ],
                ["omp up 2", r"^#2 +make_tasks \[parallel region"],
                ["omp task", r"Current task is .*: queued"],
                f"omp task {blocked}",
                ["omp print item", r"^\d+ +2  \[private\]$"],
                ["omp print weight", r"^\d+ +6  \[private\]$"],
                ["omp print done", r"^\d+ +7  \[shared"],
                ["info omp sharing", r"^  shared +done", r"^  private +item, weight$"],
                [
                    f"omp task {running}",
                    r"running on Thread 2",
                    r"^#0 +make_tasks \[task",
                ],
                ["omp print item", r"^\d+ +1  \["],
                ["print $_thread", r"= 2$"],
                "thread 1",
                ["omp task", r"Current task is .*implicit task"],
                ["omp task 99", r"there is no task 99|There is no task 99"],
                f"omp task {blocked}",
                "omp task none",
                ["omp print done", r"\AThread +OpenMP"],
                f"omp task {blocked}",
                "tbreak nest",
                "continue",
                ["omp print round", r"\AThread +OpenMP +round\n1 .* 1$"],
            ],
            start=start,
        )

for flags, answer in (["-O2"], r"^4 +5  "), (["-O2", "-flto"], r"-fno-lto"):
    if not can_build(*flags):
        continue
    session(
        f"a copy is not its original, {flags[-1]}",
        [program("orphan.c", *flags)],
        [*TO_PAUSE, "omp task 4", ["omp print item", answer]],
        never=["999|1004"],
    )
session(
    "an undeferred task",
    [program("orphan.c", "-O0")],
    [
        *TO_PAUSE,
        ["info omp tasks", r"undeferred\n +first = 5, item = 1004 \(shared\)$"],
    ],
)

# The gdb commands on the system's libgomp: attached, on a core, and in plain gdb.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import platform
import sys

from as_user import (
    PLAIN_GDB,
    at,
    build,
    hung,
    in_gdb,
    line_of,
    shows,
    unsupported,
)

if platform.machine() not in ("x86_64", "aarch64"):
    unsupported("an unpatched libgomp is read only on x86-64 and AArch64")
    sys.exit()


def here(text):
    return at("ownerless.c", text)


def line(text):
    return line_of("ownerless.c", text)


def mi(command):
    return f"interpreter-exec mi -omp-{command}"


CURE = r'unpatched libgomp does not record .*"gompd run"\.$'
WAIT = f"exchange at {here('neighbour')}"
INNER, OUTER = (
    rf"nested \[parallel region at line {line(x)}\]" for x in ("inner", "outer")
)
NUMBERS = "thread_num", "num_threads", "level", "active_level", "in_parallel"

# In this order, so that all after "omp thread" are for a worker of an inner team.
ANSWERS = {
    "info omp threads": [
        *(rf"1/2 +2 +wait_lock +cells\[{n}\]\.lock +{WAIT}" for n in (0, 1)),
        r"0/2 +2 +wait_barrier_implicit_parallel +end of region",
    ],
    "info omp regions": [
        f"^  Region 2: parallel region at {here('outer')}, in nested\n +level 1, 2 thr",
        f"^    Regions 3-4: parallel region at {here('inner')}, .*\n +level 2, 2 thr",
    ],
    "info omp tasks": [r"running on Thread \d, waiting for cells\[0\]", "No explicit"],
    "info omp locks": [r"^cells\[1\]\.lock +lock +0x\w+ +an unknown thread +Thr", CURE],
    "omp why": [r"\ADeadlock: every thread is asleep", WAIT, CURE],
    "omp graph": [r'label="cells\[0\]\.lock"', 'label="waits for"'],
    "omp thread 1": [r"OpenMP 1/2, level 2", "omp_set_lock"],
    "info omp locks cells[from].lock": [r"^cells\[from\]\.lock .* unknown thread"],
    "omp backtrace": [rf"(?s)omp_set_lock \[.*exchange \(.*{INNER}.*{OUTER}.*main \("],
    "backtrace": [r"^#0 .* omp_set_lock \[OpenMP runtime\]", rf"^#\d .* {INNER}"],
    "info omp icvs": ["^max-active-levels-var +task +2$", "^team-size-var .* 2$", CURE],
    "output {" + ", ".join(f"$_omp_{name}()" for name in NUMBERS) + "}": [
        "{1, 2, 2, 2, 1}"
    ],
    "print $_omp_team_num()": [f"= 0$|{CURE}"],
    mi("threads"): [r'\^done.*wait="lock",lock="\d",awaits="cells\[0\]\.lock"'],
    mi("regions"): [r'\^done.*level="2",size="2",cancelled'],
    mi("tasks"): [r'\^done.*kind="implicit",state="suspended"'],
    mi("locks"): [r'\^done.*state="held-by-unknown",waiters'],
    mi("icvs"): [r'\^done.*name="levels-var",scope="region",value="2"'],
    mi("backtrace"): [r'\^done.*label="main"'],
    mi("why"): [r'\^done.*kind="all-asleep",stuck="true"'],
    mi("devices"): [r"\^error.*gompd run"],
    "info omp devices": [CURE],
    "info omp mappings": [CURE],
    "info omp mappings cells": [CURE],
    "catch omp parallel": ['has none; start the program under "gompd gdb"'],
    "omp step": ['has none; start the program under "gompd gdb"'],
}


def session(name, target, *last, **options):
    texts = in_gdb(target, *ANSWERS, *last, **options)
    for (command, patterns), text in zip(ANSWERS.items(), texts):
        shows(f"{name}: {command}", text, *patterns, never=["_omp_fn"])


program = build("ownerless.c", "-O0")
with hung(program, "nested", unpatched=True) as pid:
    session("attached", pid, "gcore core")
    session("plain gdb", pid, start=PLAIN_GDB)
session("a core", [program, "core"])
os.unlink("core")

# Stops in a healthy program, which plain gdb starts on the system's libgomp.
_, _, _, regions, _, tasks, locks, stack, explicit = in_gdb(
    [build("tour.c", "-O0")],
    f"break {line_of('tour.c', '/* in the loop')}",
    f"break {line_of('tour.c', '/* among tasks')}",
    "run",
    "info omp regions",
    "continue",
    "info omp tasks",
    "info omp locks",
    "backtrace",
    "print $_omp_in_explicit_task()",
    start=PLAIN_GDB,
)
shows("a loop", regions, r"schedule\(dynamic, 5\), 85 iterations not handed out")
shows(
    "tasks",
    tasks,
    rf"task at {at('tour.c', '/* producer')}.*queued; depend\(out: first\)",
    rf"task at {at('tour.c', '/* consumer')}.*blocked on task \d; depend\(in: first",
    r"3 explicit tasks: 1 running, 1 queued, 1 blocked",
)
held = r"^held +lock .* unknown thread", r"^critical \(books\) .* unknown thread"
shows("locks that nobody waits for", locks, *held, CURE, never=["unused"])
label = rf"leave_tasks \[task at line {line_of('tour.c', '/* at once')}\]"
shows("the frame of a task", stack, label, never=["_omp_fn"])
shows("in a task", explicit, "= 1$")

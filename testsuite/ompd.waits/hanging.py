# What the tests of waits share.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import contextlib
import os
import platform
import re
import sys
import time

from as_user import (
    GOMPD,
    OF_MACHINE,
    at,
    check,
    family,
    in_gdb,
    running,
    shows,
    thread_states,
    unsupported,
    wait_until,
    why_json,
    why_with_status,
)

if platform.machine() != "x86_64":
    unsupported("these waits are tested on x86-64")
    sys.exit()

OURS, SYSTEM = (GOMPD, "run"), ()
STUCK, FREE = "^status 1$", "^status 0$"


def all_sleep(pid):
    with contextlib.suppress(OSError):
        before = list(map(thread_states, family(pid)))
        time.sleep(0.03)
        states = {state for process in before for state, _ in process}
        return states == {"S"} and before == list(map(thread_states, family(pid)))
    return False


@contextlib.contextmanager
def hanging(*command, until, **options):
    """Give the pid of COMMAND and its explanation, once that matches UNTIL."""
    with running(*command, **options) as process:
        texts = []

        def is_there():
            wait_until(lambda: process.poll() is not None or all_sleep(process.pid))
            texts.append(why_with_status(process.pid, env=options.get("env")))
            return re.search(until, texts[-1], re.M) or len(texts) > 20

        wait_until(is_there)
        yield process.pid, texts[-1]


def from_core(program, pid, **options):
    in_gdb(pid, "gcore waits.core")
    text = why_with_status(program, "waits.core", **options)
    os.unlink("waits.core")
    return text


def kinds(pid):
    """Return the kinds of the findings on PID, but for that about the machine."""
    found = [finding["kind"] for finding in why_json(pid)["findings"]]
    return [kind for kind in found if kind not in OF_MACHINE]


def here(text):
    return at("waits/owners.c", text)


def holds(held, wanted):
    return rf"Thread \d.* (holds|runs) {held}, waits for {wanted}"


MUTEXES = holds("mesh_mutex", "log_mutex"), holds("log_mutex", "mesh_mutex")
CYCLE, NEVER = (
    r"\ADeadlock: 2 threads wait for each other",
    "mesh_mutex is never released",
)
ONCE = "the initialisation under"
TYPES = "normal recursive errorcheck adaptive shareable robust robust-recursive"

# The cases of owners.c that are proven, and what must be said of each.
PROVEN = {
    **{f"mutexes {kind}": (CYCLE, *MUTEXES, here("/* take")) for kind in TYPES.split()},
    **{
        f"mutexes inherit_in_{place}": (
            r"\ADeadlock: the kernel has refused Thread \d a mutex that inherits",
            holds(held, f"a mutex that inherits priority .* take at {here('/* take')}"),
            rf"Thread \d waits for {held} ",
        )
        for place, held in (("main", "mesh_mutex"), ("thread", "log_mutex"))
    },
    "rwlock reader": (CYCLE, holds("table_lock", "mesh_mutex"), here("/* reader")),
    "rwlock writer": (CYCLE, holds("table_lock", "mesh_mutex"), here("/* writer")),
    "join": (holds("mesh_mutex", r"the end of Thread \d"), here("/* join")),
    "streams": (CYCLE, holds("the lock of stdout", "mesh_mutex"), here("/* print")),
    "streams other": (CYCLE, "the FILE with descriptor 9"),
    "loader": (CYCLE, holds("the loader's lock", "mesh_mutex"), here("/* list")),
    "once": (CYCLE, holds(f"{ONCE} tables_once", "mesh_mutex"), "inferred"),
    "two_onces": (CYCLE, "Thread 1 runs " + f"{ONCE} tables_once"),
    "arena": (
        rf"\ACrash: .*SIGABRT.* {here('/* damage')}",
        f"holds malloc's lock, and waits for it again.* {here('/* malloc')}",
    ),
    "with_barrier": (NEVER, "waits at a barrier that the others cannot reach"),
    "idle_owner": (NEVER, "is now idle"),
    "ended_owner": (NEVER, "a thread that has ended"),
    **{
        f"handler {name}": (
            rf"\ACrash: Thread 1 got {name} .* {here(f'/* {name}')}",
            f"^Deadlock: Thread 1 waits in the handler for {name} for mesh_mutex",
        )
        for name in ("SIGFPE", "SIGILL", "SIGBUS", "SIGABRT")
    },
    "handler SIGUSR1": (
        r"\ADeadlock: Thread 1 waits in a signal handler for mesh_mutex",
        f"the signal came in handler at {here('/* SIGUSR1')}",
    ),
}


def proves(label, command, case, patterns, with_core=False):
    with hanging(*command, *case.split(), until=STUCK) as (pid, text):
        shows(f"{label}, {case}", text, STUCK, *patterns)
        if with_core:
            text = from_core(command[-1], pid)
            shows(f"{label}, {case}, from a core", text, STUCK, *patterns)


def has_kinds(name, pid, *wanted):
    found = kinds(pid)
    check(f"{name}: the kinds", found == list(wanted), found)

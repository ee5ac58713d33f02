# A look leaves sleeping threads asleep, and asks gdb only about a stuck process.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
from pathlib import Path

from as_user import (
    GDB,
    GOMPD,
    LEVELS,
    NO_GDB,
    build,
    check,
    running,
    settle,
    shows,
    thread_states,
    wait_until,
    write_source,
)
from as_user import why_with_status as why

started = Path("gdb-was-started").resolve()
script = Path("telltale-gdb").resolve()
script.write_text(f'#!/bin/sh\ntouch "{started}"\nexec {GDB} "$@"\n')
script.chmod(0o755)
TELLTALE = {"GDB": str(script)}
CALLS = "epoll_wait", "sigtimedwait", "await_message"


def sleepers(pid):
    """Return the states of the three threads that the program starts first."""
    lwps = sorted(os.listdir(f"/proc/{pid}/task"))
    states = dict(zip(lwps, thread_states(pid)))
    return [states[lwp] for lwp in sorted(lwps, key=int)[1:4]]


def examine(name, command, case, *patterns):
    with running(*command, case) as process:
        pid = process.pid
        wait_until(lambda: len(thread_states(pid)) == 5)
        wait_until(lambda: sum(s == "S" for s, _ in thread_states(pid)) >= 4)
        wait_until(lambda: patterns[0] in why(pid, env=NO_GDB))
        before = sleepers(pid)
        started.unlink(missing_ok=True)
        shows(name, why(pid, env=TELLTALE), *patterns)
        is_proven = patterns[0] == "Deadlock"
        check(f"{name}: gdb only for a proof", started.exists() == is_proven)
        shows(f"{name}: the sleepers are seen", why("--json", pid), *CALLS)
        if is_proven:
            unnamed = "the lock at 0x", "^Note: .*by its address.*install gdb"
            shows(f"{name}: with no gdb", why(pid, env=NO_GDB), *unnamed)
        is_unharmed = process.poll() is None and sleepers(pid) == before
        check(f"{name}: no sleeper has woken", is_unharmed, process.returncode)


for level in LEVELS:
    program = build("light-sleepers.c", level)
    ours = GOMPD, "run", program
    examine(f"stuck {level}", ours, "stuck", "Deadlock", "mesh->guard")
    examine(f"busy {level}", ours, "busy", "Waiting", "by its address.*gompd gdb -p")
    examine(f"busy {level}, started without gompd", [program], "busy", "waits for")

# The note that there is no runtime does not keep gdb from naming a mutex.
NO_OPENMP = """#include <pthread.h>
#include <stdlib.h>
struct mesh { long cells; pthread_mutex_t guard; };
int main (void) {
  struct mesh *mesh = calloc (1, sizeof *mesh);
  for (;;) pthread_mutex_lock (&mesh->guard);
}"""
with running(build(write_source("plain.c", NO_OPENMP), "-Wl,--as-needed")) as process:
    settle(process.pid)
    shows("no OpenMP", why(process.pid), "for mesh->guard", "no OpenMP runtime")

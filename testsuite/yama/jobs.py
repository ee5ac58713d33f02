# Under scope 1, "gompd why" on an mpirun, and the cures that its refusal prints.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import contextlib

from as_user import GOMPD, settle, shows, wait_until
from guest import (
    ALLOWED,
    HOLDS,
    PROGRAMS,
    WAITS,
    printed,
    refusal,
    set_scope,
    told,
    workers_of,
)
from mpi_jobs import LAUNCHERS, MISMATCH, build_for, launched

MPIRUN, CYCLE = [*LAUNCHERS["mpich"], "-n", "4"], PROGRAMS / "lock-cycle"
ALL_RANKS = "^ranks 0-3: "
# Ranks that spin leave little of the emulated machine to the look.
WHY = GOMPD, "why", "--timeout=300"


@contextlib.contextmanager
def deadlocked(*command):
    with launched(*command) as mpirun:
        wait_until(lambda: len(workers_of(mpirun.pid)) == 4)
        for rank in workers_of(mpirun.pid):
            settle(rank)
        yield mpirun.pid


set_scope(1)

# UCX names any tracer, so that the ranks may copy from each other's memory.
with launched(*MPIRUN, build_for("mpich"), "barrier", ready=4) as mpirun:
    shows("MPI has admitted us", told(*WHY, mpirun.pid), MISMATCH)

with deadlocked(*MPIRUN, CYCLE) as pid:
    text = told(*WHY, pid)
    shows("ranks without MPI", text, refusal(pid, "scope is 1"), "^status 2")
    shows("sudo", told("sh", "-c", printed(text, "sudo")), ALL_RANKS, WAITS)

with deadlocked("sh", "-c", f"exec {printed(text, '--allow-attach')}") as pid:
    shows("a restart", told(*WHY, pid), ALL_RANKS, HOLDS, never=["not permitted"])

with deadlocked(*MPIRUN, *ALLOWED, CYCLE) as pid:
    shows("the flag on the ranks alone", told(*WHY, pid), ALL_RANKS, HOLDS)

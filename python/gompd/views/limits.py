# The words for what a look has not seen, and for what a proof takes for granted.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import re

from gompd.target import runtimes
from gompd.target.model import Finding, Lock, Thread
from gompd.views.cast import in_place
from gompd.views.phrases import Narrator, who

# The libraries of Open MPI, MPICH and their relatives, and those that they load.
_OF_MPI = re.compile(
    r"mca_|lib(mpi|mpich|mpi_\w+|open-(pal|rte)|pmi[x2]?|uc[pst]|fabric|psm\w*)\b"
)
_EVENT_LOOP = "libevent"


def is_background(narrator: Narrator, thread: Thread) -> bool:
    """Tell whether THREAD is one of MPI's own, which runs none of the program."""
    native = thread.native
    if thread.is_openmp or native is None or native.lwp == native.pid:
        return False
    modules = [frame.site.module for frame in narrator.process.stack(native)]
    names = [m.name if m else "" for m in modules if not (m and m.is_system)]
    names = [name for name in names if not name.startswith(_EVENT_LOOP)]
    return bool(names) and all(map(_OF_MPI.match, names))


def assumption(narrator: Narrator, finding: Finding) -> list[str]:
    """Return a line if a thread could yet end FINDING, by breaking OpenMP's rule."""
    locks = (node for node in finding.causes if isinstance(node, Lock))
    if not (finding.is_stuck and any(x.kind in ("lock", "nest-lock") for x in locks)):
        return []
    able = [
        thread
        for thread in narrator.process.threads
        if thread.native is not None
        and not (thread.is_stuck or thread.wait or thread.state == "idle")
        and not is_background(narrator, thread)
    ]
    rule = "This rests on OpenMP's rule that only the owner unsets a lock"
    return [f"  {rule}; {who(able)} could still run."] if able else []


def nothing_proven(narrator: Narrator) -> str:
    """Return the first line of a report that has no finding about any thread."""
    process, unseen = narrator.process, []
    if not process.is_complete():
        unseen.append("the memory that is missing or damaged")
    if not all(map(runtimes.is_ours, runtimes.loaded())):
        unseen.append("the waits in another OpenMP runtime")
    unseen.append("waits outside OpenMP, as for a pthread mutex or in MPI")
    crash = ", and there is no crash" if process.is_complete() else ""
    return f"No deadlock is proven{crash}. Not seen: {'; '.join(unseen)}."


def faults(narrator: Narrator) -> list[str]:
    """Return a note on each signal that the program has yet to handle."""
    return [
        f"{who([thread])} has got {fault.name}{in_place(narrator, [thread])}, and "
        'there is a handler for it; "continue" shows whether the program survives.'
        for thread in narrator.process.threads
        if thread.native is not None and (fault := thread.native.fault)
    ]

# The words for what a look has not seen, and for what a proof takes for granted.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import gompd
from gompd import words
from gompd.explain.participants import in_place, tasks_in, threads_in
from gompd.explain.phrases import Narrator, who
from gompd.model.positions import is_background
from gompd.model.process import Process
from gompd.model.rows import Finding, Lock

_MAX_LOCKS = 3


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
        and not is_background(narrator.process, thread)
    ]
    rule = "This rests on OpenMP's rule that only the owner unsets a lock"
    return [f"  {rule}; {who(able)} could still run."] if able else []


def nothing_proven(narrator: Narrator) -> str:
    """Return the first line of a report that has no finding about any thread."""
    process, unseen = narrator.process, []
    if not process.is_complete():
        unseen.append("the memory that is missing or damaged")
    if process.other_runtimes:
        which = "the" if len(process.runtimes) == 1 else "another"
        unseen.append(f"the waits in {which} OpenMP runtime")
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


def _sharper_with_records(finding: Finding) -> str:
    """Return what our runtime would have added to FINDING, if anything."""
    threads = threads_in([*finding.causes, *finding.waiters])
    if finding.kind == "stack-overflow" and finding.limit < 0 and threads[0].is_worker:
        return "the size of a worker's stack"
    tasks = tasks_in(finding.causes)
    if any(task.is_explicit and not task.function for task in tasks):
        return "which detached task outlived its parent"
    return ""


def what_run_would_add(narrator: Narrator, findings: list[Finding]) -> list[str]:
    """Return the closing line for an unpatched libgomp, if ours would tell more."""
    process = narrator.process
    if not process.unpatched:
        return []
    locks = [x for x in process.locks if x.waiters and x.state == "held-by-unknown"]
    names = [narrator.lock_name(lock) for lock in locks[:_MAX_LOCKS]]
    more = ["the other locks"] * (len(locks) > _MAX_LOCKS)
    facts = [f"who holds {words.series(names + more)}"] if locks else []
    facts += (_sharper_with_records(finding) for finding in findings)
    if not (missing := words.series([*dict.fromkeys(filter(None, facts))])):
        return []
    runtime = process.unpatched[0]
    if runtime.is_program:
        cure = f"link the program with -L{gompd.runtime_dir}"
    elif runtime.name.startswith("libgomp.so"):
        cure = 'start the program with "gompd run"'
    else:
        cure = f"replace {runtime.path} by {gompd.runtime_dir}/libgomp.so.1"
    return [f"this libgomp does not record {missing}; to see that, {cure}."]


def notes(process: Process) -> list[str]:
    """Return what the user must know to trust the answer."""
    damage = (
        "some of the runtime's data is missing, damaged or was being changed; "
        "it is marked as unreadable, and no finding rests on it."
    )
    return process.notes() + ([] if process.is_readable() else [damage])

# "info omp regions": the tree of teams, with their members, loops and places.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import os

from gompd import words
from gompd.binding import queries
from gompd.commands.listings import tree
from gompd.explain import hazards, phrases
from gompd.hosts.gdb import program
from gompd.hosts.gdb.process import Process
from gompd.model import stitch
from gompd.model.rows import Loop, Region, Thread


def _size(region: Region) -> str:
    if region.size is None:
        return "size unreadable"
    text = words.counted(region.size, "thread")
    if region.requested is None or region.requested == region.size:
        return f"{text}, as asked" if region.requested else text
    reason = hazards.short_team_reason(region)
    return f"{text} of {region.requested} asked for" + (
        f", because {reason}" if reason else ""
    )


def _members(group: list[Region]) -> list[Thread]:
    threads = (task.thread for region in group for task in region.members)
    # Each runtime has a row of its own for a thread.
    return list({thread.lwp: thread for thread in threads if thread}.values())


def _loop(loop: Loop, numbers: list[int]) -> str:
    chunk = f", {loop.chunk_size}" if loop.chunk_size else ""
    text = f"loop of OpenMP {words.ranges(numbers)}: schedule({loop.schedule}{chunk})"
    if loop.remaining is None:
        return text
    return f"{text}, {words.counted(loop.remaining, 'iteration')} not handed out yet"


def _describe(group: list[Region]) -> list[str]:
    region, members = group[0], _members(group)
    name = f"{words.plural(len(group), 'Region')} {words.ranges(r.id for r in group)}"
    threads = (
        f"{words.plural(len(members), 'Thread')} {phrases.thread_numbers(members)}"
    )
    damage = "" if region.readable else " (partly unreadable)"
    if region.kind == "program":
        return [f"{name}: serial code{f' of {threads}' if members else ''}{damage}"]
    cancelled = ", cancelled" if region.is_cancelled else ""
    result = [
        f"{name}: {phrases.region(region)}{damage}",
        f"  level {region.level}, {_size(region)}{cancelled}",
    ]
    if members:
        result.append(f"  members: {threads}")
    places = [thread.place for thread in members if thread.place is not None]
    if places:
        result.append(f"  bound to places {words.ranges(places)}")
    for loop, tasks in words.grouped(region.members, lambda task: task.loop).items():
        if loop is not None:
            result.append("  " + _loop(loop, [task.thread_num or 0 for task in tasks]))
    return result


def _likeness(region: Region) -> object:
    if not region.readable or any(task.loop for task in region.members):
        return region
    return (
        region.kind,
        region.identity,
        region.size,
        region.requested,
        region.is_cancelled,
    )


def _confinement(process: Process) -> str:
    """Tell of the CPUs to which a launcher or the program has bound the threads."""
    if not program.current().is_live:
        return "; whether anything else has is not recorded here"
    cpus = {frozenset(os.sched_getaffinity(t.lwp)) for t in process.threads if t.native}
    everywhere = frozenset().union(*cpus)
    if len(cpus) > 1:
        return ", but the program or its launcher has given them different CPUs"
    if len(everywhere) >= (os.cpu_count() or 0):
        return ""
    which = f"{words.plural(len(everywhere), 'CPU')} {words.ranges(everywhere)}"
    return f", but the process may run only on {which}"


def _binding(process: Process) -> str:
    if all(thread.place is None for thread in process.threads):
        return f"OpenMP has bound no thread to a place{_confinement(process)}."
    settings = queries.settings(process.snapshots[0].runtime)
    names = [name for name in ("OMP_PROC_BIND", "OMP_PLACES") if name in settings]
    if not names:
        return "OpenMP has bound threads to places; the runtime does not tell by what."
    return "Binding: " + ", ".join(f"{name}={settings[name]}" for name in names)


def lines(process: Process, show_all: bool) -> list[str]:
    stitch.name_regions(process)
    groups = tree.folded(
        process.regions, lambda region: region.enclosing, id if show_all else _likeness
    )
    return [*tree.lines(groups, _describe, "regions", show_all), _binding(process)]

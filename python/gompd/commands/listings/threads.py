# "info omp threads": a row for each group of like threads.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd import words
from gompd.explain import phrases
from gompd.explain.phrases import Narrator
from gompd.hosts.gdb.process import Process
from gompd.model.rows import Thread

MAX_ROWS = 40
_HEADINGS = ("  Thread", "OpenMP", "Level", "State", "Waits for", "Where")
_AWAITED = {
    "barrier": "barrier",
    "region-end": "end of region",
    "pool": "thread pool",
    "children": "child tasks",
    "dependences": "dependences",
    "ordered": "its turn",
    "doacross": "an iteration",
    "target": "device",
}


def _awaited(narrator: Narrator, thread: Thread) -> str:
    if thread.lock is None:
        return _AWAITED.get(thread.wait, thread.wait)
    name, owner = narrator.lock_name(thread.lock), thread.lock.owner
    return f"{name} (held by {phrases.thread_numbers([owner])})" if owner else name


def _where(narrator: Narrator, thread: Thread) -> str:
    if thread.wait == "region-end" and thread.region is not None:
        return phrases.region(thread.region)
    call = "" if thread.wait else narrator.position(thread).call_name
    return ", from ".join(filter(None, [call, narrator.where(thread)]))


def _row(narrator: Narrator, group: list[Thread], selected: Thread) -> tuple[str, ...]:
    first, region = group[0], group[0].region
    mark = "*" if selected in group else " "
    numbers = [thread.thread_num for thread in group if thread.thread_num is not None]
    return (
        f"{mark} {phrases.thread_numbers(group)}",
        f"{words.ranges(numbers)}/{region.size or '?'}" if region and numbers else "-",
        "-" if region is None or region.level is None else str(region.level),
        first.state if first.is_openmp else "not OpenMP",
        _awaited(narrator, first),
        _where(narrator, first),
    )


def lines(process: Process, show_all: bool) -> list[str]:
    narrator = Narrator(process)

    def likeness(thread: Thread) -> object:
        shape = phrases.team_shape(thread), thread.is_openmp
        return shape, thread.state, thread.lock or thread.wait, _where(narrator, thread)

    groups = list(words.grouped(process.threads, id if show_all else likeness).values())
    shown = groups if show_all else groups[:MAX_ROWS]
    rows = [_row(narrator, group, process.selected) for group in shown]
    hidden = words.hidden(sum(map(len, groups[len(shown) :])), "threads")
    return words.table([_HEADINGS, *rows]) + hidden

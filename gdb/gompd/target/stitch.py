# The frames of each task, and one stack from a task to main across threads.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import re
from collections.abc import Iterator

import gdb
from gompd.target import symbols, tailcalls
from gompd.target.frames import Frame, Site
from gompd.target.model import Task, Thread
from gompd.target.process import Process

# The routines by which a task enters each kind of wait.
_ENTRIES = {
    wait: re.compile(pattern)
    for wait, pattern in {
        "lock": r"omp_set_(nest_)?lock|GOMP_(critical|atomic)\w*_start",
        "barrier": r"GOMP_(barrier|(loop|sections)_end(?!_nowait)|single_copy)",
        "children": r"GOMP_taskwait(?!_depend)",
        "taskgroup": r"GOMP_(taskgroup_end|taskloop)",
        "dependences": r"GOMP_(taskwait_depend|task\b)",
        "event": r"GOMP_task\b",
        "ordered": r"GOMP_(ordered_start|loop_end)",
        "target": r"GOMP_target",
        "pool": r"GOMP_parallel|omp_pause",
        "region": r"GOMP_(parallel|teams|target)",
        "task": r"GOMP_(task|barrier|(loop|sections)_end(?!_nowait))",
    }.items()
}


def _task_below(task: Task) -> Task | None:
    """Return the task that TASK lies on, on the same stack."""
    below = task.scheduling_task if task.is_explicit else task.generating_task
    return below if below is not None and below.thread is task.thread else None


def tasks_on_stack(thread: Thread) -> list[Task]:
    """Return THREAD's tasks, newest first."""
    tasks: dict[Task, None] = {}
    task = thread.task
    while task is not None and task not in tasks:
        tasks[task] = None
        task = _task_below(task)
    return list(tasks)


def _split(
    process: Process, thread: Thread
) -> Iterator[tuple[Task | None, list[Frame]]]:
    """Yield each task on THREAD's stack with its frames, the runtime's included."""
    if thread.native is None:
        return
    frames = iter(process.stack(thread.native))
    taken: list[Frame] = []
    for task in tasks_on_stack(thread):
        if not task.exit_frame and not task.function:
            yield task, [*taken, *frames]
            return
        own, taken = taken, []
        # A signal handler may run on a stack of its own, at any address.
        has_entered = False
        for frame in frames if task.exit_frame else ():
            is_beyond = frame.sp >= task.exit_frame and frame.type != gdb.TAILCALL_FRAME
            if is_beyond and (has_entered or frame.site.is_runtime or own[:1] == []):
                taken = [frame]
                break
            has_entered = has_entered or frame.sp < task.exit_frame
            own.append(frame)
        if taken and own and taken[0].sp >= task.exit_frame:
            while own and own[-1].type == gdb.TAILCALL_FRAME:
                taken.insert(0, own.pop())
        yield task, own
    if thread.task is None:
        yield None, list(frames)


class Segment:
    """The frames of TASK on THREAD, newest first, without the runtime's."""

    def __init__(
        self, task: Task | None, thread: Thread | None, frames: list[Frame], wait: str
    ) -> None:
        self.task = task
        self.thread = thread
        # Why frames are missing at the old end, if they are.
        self.cut_short = ""
        newest_own = next(
            (i for i, frame in enumerate(frames) if frame.site.is_own), len(frames)
        )
        inside = [f for f in frames[:newest_own] if f.site.is_runtime]
        if newest_own == len(frames) and wait not in _ENTRIES:
            # All is the runtime's or the system's: there is no routine to name.
            self.runtime_frame = inside[0] if inside else None
        else:
            self.runtime_frame = inside[-1] if inside else None
        if inside:
            frames = frames[frames.index(inside[-1]) + 1 :]
        self.frames = [frame for frame in frames if not frame.site.is_runtime]
        if newest_own == len(frames) + len(inside) and inside:
            self.frames = []
        self._restore_newest(wait, bool(inside))
        self._restore_oldest()

    def _restore_newest(self, wait: str, is_in_runtime: bool) -> None:
        if wait not in _ENTRIES or self.task is None:
            return
        if self.frames:
            start = tailcalls.called_from(self.frames[0].site.address)
        else:
            start = self.task.function if self.task.exit_frame else None
        if start and not Site(start).is_runtime:
            self.frames[:0] = map(Frame, tailcalls.between(start, _ENTRIES[wait]))

    def _restore_oldest(self) -> None:
        function = self.task.function if self.task else 0
        if not function or not self.frames:
            return
        oldest = self.frames[-1].site
        entry = tailcalls.entry_of(oldest.address)
        if entry != function and not oldest.is_outlined and entry is not None:
            self.frames += map(
                Frame, tailcalls.between(function, entry) or [Site(function)]
            )


def _segments(process: Process, thread: Thread) -> Iterator[Segment]:
    wait = thread.wait
    for task, frames in _split(process, thread):
        segment = Segment(task, thread, frames, wait)
        if thread.native is not None:
            stack = process.stack(thread.native)
            segment.cut_short = stack.cut_short
        yield segment
        wait = "task" if task is not None and task.is_explicit else "region"


def current_segment(process: Process, thread: Thread) -> Segment:
    """Return the frames of what THREAD is doing now."""
    return next(_segments(process, thread), None) or Segment(None, thread, [], "")


def own_segments(process: Process, thread: Thread) -> list[Segment]:
    """Return the frames of each task on THREAD's own stack."""
    return list(_segments(process, thread))


def _creator(task: Task) -> Task | None:
    if task.generating_task is not None or not task.is_explicit:
        return task.generating_task
    return task.region.encountering_task if task.region else None


def stitched(process: Process, thread: Thread) -> list[Segment]:
    """Return THREAD's current task, the task that made it, and so on to main."""
    on_stacks: dict[Thread, dict[Task | None, Segment]] = {}

    def segment_of(task: Task) -> Segment:
        if task.thread is not None and task.thread not in on_stacks:
            segments = own_segments(process, task.thread)
            on_stacks[task.thread] = {segment.task: segment for segment in segments}
        found = on_stacks[task.thread].get(task) if task.thread else None
        return found or Segment(task, task.thread, [], "")

    chain: dict[Task, Segment] = {}
    task = thread.task
    while task is not None and task not in chain:
        chain[task] = segment_of(task)
        task = _creator(task)
    return list(chain.values()) or [current_segment(process, thread)]


def origin(function: int) -> Site:
    """Return the directive whose body was outlined as FUNCTION."""
    return Site(function).at(*symbols.directive_line(function))

# Everything that is known of the stopped process, over all its runtimes.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import gc
import re
from collections.abc import Iterator

import gdb
from gompd import CannotLook
from gompd.target import cuda, debugger, model, modules, native, runtimes
from gompd.target.frames import Frame, Stack
from gompd.target.snapshot import FINDINGS, STACKS, TASKS, Snapshot

__all__ = ["FINDINGS", "STACKS", "TASKS", "Process", "examine"]

# Findings about the process, which each of its runtimes would repeat.
_OF_PROCESS = ("crash", "stack-overflow", "two-runtimes")


def _could_be_aborting(frames: list[Frame]) -> bool:
    """Tell abort from a "kill -ABRT" that a handler has raised again."""
    return frames[0].site.module is None or any(
        re.search("abort|raise|gsignal|kill", frame.site.symbol) for frame in frames[:4]
    )


class Process:
    def __init__(self, detail: int, cleanup: contextlib.ExitStack) -> None:
        layouts = runtimes.require_layouts()
        self._natives = native.all_threads()
        if any(thread.gdb_thread.is_running() for thread in self._natives):
            raise CannotLook('some threads are running; stop them with "interrupt -a".')
        self.pid: int = gdb.selected_inferior().pid
        selected = gdb.selected_thread()
        self._selected = next(
            (thread for thread in self._natives if thread.gdb_thread is selected),
            self._natives[0],
        )
        self._stacks: dict[int, Stack] = {}
        if detail == FINDINGS:
            native.find_crashes(self._natives, self._selected)
        facts = [(*each.ids(), *self._crash_facts(each)) for each in self._natives]
        self.snapshots: list[Snapshot] = []
        for layout in layouts:
            runtime = runtimes.Runtime(layout)
            cleanup.callback(runtime.close)
            count = len(runtimes.loaded()) if detail == FINDINGS else 0
            self.snapshots.append(
                Snapshot(runtime, self._natives, facts, detail, count)
            )
            cleanup.callback(self.snapshots[-1].close)
        self._merge()

    def _crash_facts(self, thread: native.NativeThread) -> tuple[int, int, int, int]:
        """Return the signal, the fault's address and the extent of the stack."""
        crash = thread.crash
        if crash is None:
            return 0, 0, 0, 0
        frames = self.stack(thread).below_handlers()
        if not frames:
            return crash.number, 0, 0, 0
        if crash.name == "SIGABRT" and not _could_be_aborting(frames):
            thread.crash = None
            return 0, 0, 0, 0
        low = max(0, frames[0].sp - native.pending_growth(frames[0].gdb_frame))
        high = max(frame.sp for frame in frames)
        # A handler, such as gfortran's, or an emulator has lost the address.
        if crash.name == "SIGSEGV" and crash.address is None:
            crash.address = native.hole_in_stack(low, high)
        if crash.address is None:
            return crash.number, 0, 0, 0
        return crash.number, crash.address, low, high

    def _merge(self) -> None:
        self.threads: list[model.Thread] = []
        for index in range(len(self._natives)):
            rows = [snapshot.threads[index] for snapshot in self.snapshots]
            rows.sort(key=lambda row: (not row.wait, not row.is_openmp))
            self.threads += [row for row in rows if row.team or row.wait] or rows[:1]
        self.regions = [row for each in self.snapshots for row in each.regions]
        self.tasks = [row for each in self.snapshots for row in each.tasks]
        self.locks = [row for each in self.snapshots for row in each.locks]
        self.edges = [row for each in self.snapshots for row in each.edges]
        for number, region in enumerate(self.regions, 1):
            region.id = number
        for number, task in enumerate(self.tasks, 1):
            task.id = number
        for number, lock in enumerate(self.locks, 1):
            lock.id = number
        self.findings = self._merged_findings()

    def _merged_findings(self) -> list[model.Finding]:
        findings = [row for each in self.snapshots for row in each.findings]
        if len(self.snapshots) == 1:
            return findings

        def is_crash(finding: model.Finding) -> bool:
            return finding.kind in _OF_PROCESS and bool(finding.causes)

        # Of a crash, keep the account of the runtime that the thread works for.
        findings.sort(key=lambda f: (not is_crash(f), not f.is_stuck, not f.region))
        unique: dict[object, model.Finding] = {}
        for finding in findings:
            threads = [c.native for c in finding.causes if isinstance(c, model.Thread)]
            key = tuple(threads) if finding.kind in _OF_PROCESS else finding
            unique.setdefault(key, finding)
        return list(unique.values())

    @property
    def selected(self) -> model.Thread:
        """Return the thread that the user has selected."""
        return next(row for row in self.threads if row.native is self._selected)

    def stack(self, thread: native.NativeThread) -> Stack:
        if thread.number not in self._stacks:
            self._stacks[thread.number] = Stack(thread.gdb_thread)
        return self._stacks[thread.number]

    def is_readable(self) -> bool:
        rows: list[model.Thread | model.Region | model.Task]
        rows = [*self.threads, *self.regions, *self.tasks]
        return all(row.readable for row in rows)

    def is_complete(self) -> bool:
        """Tell whether all the memory was there that a proof might have needed."""
        dump = modules.core()
        return self.is_readable() and not (dump is not None and dump.has_lost_data)

    def notes(self) -> list[str]:
        """Return what the user must know to trust the answer."""
        notes = runtimes.notes()
        if not self.is_readable():
            notes.append(
                "some of the runtime's data is missing, damaged or was being changed; "
                "it is marked as unreadable, and no finding rests on it."
            )
        return notes


@contextlib.contextmanager
def examine(detail: int) -> Iterator[Process]:
    """Read the process in DETAIL, and leave gdb's selection as it was."""
    runtimes.require_process()
    with (
        cuda.on_host(),
        debugger.keeping_selection(),
        contextlib.ExitStack() as cleanup,
    ):
        # Else the collector would walk every row many times over.
        if gc.isenabled():
            gc.disable()
            cleanup.callback(gc.enable)
        yield Process(detail, cleanup)


def constructs_on_stacks() -> dict[int, str]:
    """Return the construct of each outlined function that a thread is in."""
    # gdb is in the middle of printing frames, so select no other thread.
    found: dict[int, str] = {}
    with contextlib.ExitStack() as cleanup:
        for layout in runtimes.require_layouts():
            runtime = runtimes.Runtime(layout)
            cleanup.callback(runtime.close)
            snapshot = Snapshot(runtime, [], [], STACKS, 0)
            cleanup.callback(snapshot.close)
            found.update({task.function: task.construct for task in snapshot.tasks})
    return found

# The process that gdb has stopped, as the model's host.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import functools
import gc
import re
from collections.abc import Iterator, Sequence

import gdb
from gompd import CannotLook
from gompd.binding import header
from gompd.binding.snapshot import Snapshot
from gompd.hosts.gdb import (
    arguments,
    cuda,
    debugger,
    frames,
    library,
    modules,
    refusals,
    runtimes,
    symbols,
    tailcalls,
    threads,
)
from gompd.hosts.gdb.extents import Extents
from gompd.hosts.gdb.names import Names
from gompd.model import process
from gompd.model.code import Frame, NativeThread
from gompd.model.rows import Task, Thread

# How much to read.
STACKS, TASKS, FINDINGS = 0, header.GOMPD_REQUEST_TASKS, header.GOMPD_REQUEST_FINDINGS


def _could_be_aborting(stack: list[Frame]) -> bool:
    """Tell abort from a "kill -ABRT" that a handler has raised again."""
    return stack[0].site.module is None or any(
        re.search("abort|raise|gsignal|kill", frame.site.symbol) for frame in stack[:4]
    )


class Process(process.Process):
    read_word = staticmethod(debugger.word_at)
    symbol_at = staticmethod(symbols.symbol_at)
    site_at = staticmethod(frames.site_at)
    origin = staticmethod(frames.origin)
    called_from = staticmethod(tailcalls.called_from)
    routine_called_from = staticmethod(tailcalls.routine_called_from)
    tail_calls = staticmethod(tailcalls.between)
    arguments = staticmethod(arguments.of_frame)

    def __init__(self, detail: int, cleanup: contextlib.ExitStack) -> None:
        layouts = refusals.require_layouts()
        self._natives = threads.all_threads()
        if any(thread.handle.is_running() for thread in self._natives):
            raise CannotLook('some threads are running; stop them with "interrupt -a".')
        self.pid, dump = gdb.selected_inferior().pid, modules.core()
        self.program = debugger.attribute(gdb.current_progspace(), "filename")
        self.pointer_size = debugger.pointer_size()
        self.runtimes = runtimes.loaded()
        self.other_runtimes = [x for x in runtimes.loaded() if not runtimes.is_ours(x)]
        if dump is not None:
            self.has_lost_data = dump.has_lost_data
            self.is_core_from_gdb = dump.is_from_gdb
        selected = gdb.selected_thread()
        self._selected = next(
            (thread for thread in self._natives if thread.handle is selected),
            self._natives[0],
        )
        self._stacks: dict[int, frames.Stack] = {}
        if detail == FINDINGS:
            threads.find_crashes(self._natives, self._selected)
        facts = [self._facts(each) for each in self._natives]
        count = len(self.runtimes) if detail == FINDINGS else 0
        self.snapshots = [
            Snapshot(library.Runtime(at, cleanup), detail, self._natives, facts, count)
            for at in layouts
        ]
        self.merge(self.snapshots, len(self._natives))

    def _facts(self, thread: threads.NativeThread) -> dict[str, int]:
        """Return the fields of THREAD's gompd_native_thread_t."""
        facts, crash = dict(zip(("pthread", "lwp"), thread.ids())), thread.crash
        if crash is None:
            return facts
        if stack := self.stack(thread).below_handlers():
            if crash.name == "SIGABRT" and not _could_be_aborting(stack):
                thread.crash = None
                return facts
            low = max(0, stack[0].sp - threads.pending_growth(stack[0].handle))
            high = max(frame.sp for frame in stack)
            # A handler, such as gfortran's, or an emulator has lost the address.
            if crash.name == "SIGSEGV" and crash.address is None:
                crash.address = threads.hole_in_stack(low, high)
            if (fault := crash.address) is not None:
                facts.update(fault_address=fault, stack_pointer=low, stack_base=high)
        return {**facts, "signal": crash.number}

    @property
    def selected(self) -> Thread:
        """Return the thread that the user has selected."""
        return next(row for row in self.threads if row.native is self._selected)

    def stack(self, thread: NativeThread) -> frames.Stack:
        if thread.number not in self._stacks:
            self._stacks[thread.number] = frames.Stack(thread.handle)
        return self._stacks[thread.number]

    def notes(self) -> list[str]:
        return refusals.notes()

    @functools.cached_property
    def names(self) -> Names:
        return Names(self)

    def name_of(
        self, address: int, threads: Sequence[Thread], is_lock: bool = False
    ) -> str | None:
        return self.names.of_address(address, threads, is_lock)

    @functools.cached_property
    def _extents(self) -> Extents:
        clients = filter(None, (target.thread for target in self.targets))
        ordered = dict.fromkeys([self.selected, *clients, *self.threads])
        return Extents(self.names, list(ordered))

    def name_of_range(self, start: int, size: int) -> str | None:
        return self._extents.name(start, size)


@contextlib.contextmanager
def examine(detail: int) -> Iterator[Process]:
    """Read the process in DETAIL, and leave gdb's selection as it was."""
    refusals.require_process()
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
    tasks: list[Task] = []
    with contextlib.ExitStack() as cleanup:
        for layout in refusals.require_layouts():
            tasks += Snapshot(library.Runtime(layout, cleanup), STACKS).tasks
    return {task.function: task.construct for task in tasks}

# The process that gdb has stopped, as the model's host.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import functools
from collections.abc import Container, Iterator, Sequence

import gdb
from gompd import collector
from gompd.hosts import process
from gompd.hosts.gdb import arguments, cuda, debugger, library, program, threads
from gompd.interpreter import View
from gompd.model.rows import Thread

# What reads variables is imported when it is used, since a stop's line needs none.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gompd.hosts.gdb.extents import Extents
    from gompd.hosts.gdb.names import Names
    from gompd.model.code import Frame, NativeThread
    from gompd.model.stacks import Stacks
    from gompd.model.variables import Scope

STACKS, TASKS, FINDINGS = process.STACKS, process.TASKS, process.FINDINGS


class Process(process.Process):
    arguments = staticmethod(arguments.of_frame)

    def variables(self, thread: NativeThread, frame: Frame) -> Scope | None:
        from gompd.hosts.gdb import scopes

        return scopes.of_frame(thread, frame)

    def stacks(self) -> Stacks:
        from gompd.hosts import stacks
        from gompd.hosts.gdb import scopes

        return stacks.Stacks(self.host, scopes.register)

    def open(self, layout: int, cleanup: contextlib.ExitStack) -> library.Runtime:
        return library.Runtime(layout, cleanup)

    @property
    def selected(self) -> Thread:
        """Return the thread that the user has selected."""
        chosen = (thread for thread in self.natives if thread.has_stopped_last)
        native = next(chosen, self.natives[0])
        return next(row for row in self.threads if row.native is native)

    @functools.cached_property
    def names(self) -> Names:
        from gompd.hosts.gdb.names import Names

        return Names(self)

    def name_of(
        self, address: int, threads: Sequence[Thread], is_lock: bool = False
    ) -> str | None:
        name = self.names.of_address(address, threads, is_lock)
        return name or self.sites.linker_name(address)

    @functools.cached_property
    def _extents(self) -> Extents:
        from gompd.hosts.gdb.extents import Extents

        clients = filter(None, (target.thread for target in self.targets))
        ordered = dict.fromkeys([self.selected, *clients, *self.threads])
        return Extents(self.names, list(ordered))

    def name_of_range(self, start: int, size: int) -> str | None:
        return self._extents.name(start, size) or self.sites.linker_name(start)


@contextlib.contextmanager
def examine(
    detail: int,
    python: View | None = None,
    beside: Sequence[threads.Running] | None = None,
    kept: Container[gdb.InferiorThread] = (),
) -> Iterator[Process]:
    """Read the process in DETAIL, and leave gdb's selection as it was.

    With BESIDE, only those and the selected thread are read, and others may be running.
    The KEPT threads will stay stopped while the others run.
    """
    loaded = program.stopped()
    with contextlib.ExitStack() as cleanup:
        cleanup.enter_context(cuda.on_host())
        cleanup.enter_context(debugger.keeping_selection())
        for context in debugger.around_looks:
            cleanup.enter_context(context())
        # To take the address of an array that is not in memory, gdb would call malloc.
        cleanup.enter_context(debugger.setting("may-call-functions", "off"))
        cleanup.enter_context(collector.paused())
        natives = (
            loaded.threads()
            if beside is None
            else [threads.Thread(loaded.sites, gdb.selected_thread()), *beside]
        )
        for native in natives:
            native.is_kept = native.handle in kept
        yield Process(loaded.sites, loaded.tail_calls, detail, cleanup, natives, python)


def constructs_on_stack() -> dict[int, str]:
    """Return the construct of each outlined function that the selected thread is in."""
    # gdb is in the middle of printing frames, so select no other thread.
    loaded = program.stopped()
    only = [threads.Thread(loaded.sites, gdb.selected_thread())]
    with contextlib.ExitStack() as cleanup:
        tasks = Process(loaded.sites, loaded.tail_calls, STACKS, cleanup, only).tasks
    return {task.function: task.construct for task in tasks}

# The model of a process, from what a host tells of it.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import functools
import gc
from collections.abc import Iterator

from gompd.binding import header, queries
from gompd.binding.snapshot import Request, Snapshot
from gompd.hosts import crashes, refusals
from gompd.hosts.program import Thread
from gompd.hosts.sites import Sites
from gompd.hosts.stack import Stack
from gompd.hosts.tailcalls import TailCalls
from gompd.model import process
from gompd.model.code import NativeThread, Site

# How much to read.
STACKS, TASKS, FINDINGS = 0, header.GOMPD_REQUEST_TASKS, header.GOMPD_REQUEST_FINDINGS


class Process(process.Process):
    """The program that SITES describes, in DETAIL, open until CLEANUP ends."""

    def __init__(
        self,
        sites: Sites,
        jumps: TailCalls,
        detail: int,
        cleanup: contextlib.ExitStack,
    ) -> None:
        self.sites, self._jumps = sites, jumps
        self.host = host = sites.program
        layouts = refusals.require_layouts(host)
        self.natives = host.threads()
        self.pid, self.program = host.pid, host.path
        self.pointer_size, self.runtimes = host.pointer_size, host.runtimes
        self.other_runtimes = [x for x in host.runtimes if x not in host.our_runtimes]
        if host.core is not None:
            self.has_lost_data = host.core.has_lost_data
            self.is_core_from_gdb = host.core.is_from_gdb
        self._stacks = functools.cache(Stack)
        request = Request(detail, machine=host.machine)
        if detail == FINDINGS:
            crashes.find(host, self.natives)
            request.facts["runtime_count"] = len(self.runtimes)
        for thread in self.natives:
            request.add(thread, self._facts(thread, detail))
        self.snapshots = [Snapshot(self.open(at, cleanup), request) for at in layouts]
        self.merge(self.snapshots, len(self.natives))

    def open(self, layout: int, cleanup: contextlib.ExitStack) -> queries.Runtime:
        """Return the runtime whose table is at LAYOUT."""
        raise NotImplementedError

    def _facts(self, thread: Thread, detail: int) -> dict[str, object]:
        """Return the fields of THREAD's gompd_native_thread_t."""
        facts: dict[str, object] = dict(zip(("pthread", "lwp"), thread.ids()))
        if detail == FINDINGS:
            registers = thread.registers()
            call = registers.system_call
            facts.update(
                crashes.facts(self.host, thread, self.stack(thread)),
                thread_pointer=registers.thread_pointer,
                system_call=0 if call is None else call + 1,
                registers=registers.values,
            )
        return facts

    def notes(self) -> list[str]:
        return refusals.notes(self.host)

    def stack(self, thread: NativeThread) -> Stack:
        return self._stacks(thread)

    def read_word(self, address: int) -> int | None:
        return self.host.read_word(address)

    def symbol_at(self, address: int) -> tuple[str, int] | None:
        return self.host.symbol_at(address)

    def site_at(self, address: int) -> Site:
        return self.sites.at(address)

    def origin(self, function: int) -> Site:
        return self.sites.origin(function)

    def called_from(self, address: int) -> int | None:
        return self._jumps.called_from(address)

    def routine_called_from(self, address: int) -> str:
        return self._jumps.routine_called_from(address)

    def tail_calls(self, start: int, goal: str | int) -> list[Site]:
        return self._jumps.between(start, goal)


@contextlib.contextmanager
def without_collector() -> Iterator[contextlib.ExitStack]:
    """Give the cleanup for a Process.  The collector would walk each row many times."""
    with contextlib.ExitStack() as cleanup:
        if gc.isenabled():
            gc.disable()
            cleanup.callback(gc.enable)
        yield cleanup

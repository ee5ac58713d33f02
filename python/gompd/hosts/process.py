# The model of a process, from what a host tells of it.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence

from gompd import CannotLook, interpreter
from gompd.binding import header, queries
from gompd.binding.snapshot import Request, Snapshot
from gompd.hosts import (
    crashes,
    ends,
    faults,
    python_threads,
    refusals,
    runtime_users,
    surroundings,
)
from gompd.hosts.program import PROGRAM_COUNTERS, STACK_POINTERS, Thread
from gompd.hosts.sites import Sites
from gompd.hosts.stack import Stack
from gompd.hosts.tailcalls import TailCalls
from gompd.model import process, rows, stitch
from gompd.model.code import Module, NativeThread, Site

# How much to read.
STACKS, TASKS, FINDINGS = 0, header.GOMPD_REQUEST_TASKS, header.GOMPD_REQUEST_FINDINGS
# In place of the address of a layout table.
NO_RUNTIME = 0


class Process(process.Process):
    """The program that SITES describes, in DETAIL, open until CLEANUP ends.

    With ONLY, no other thread is looked at.  FINDINGS need them all.
    PYTHON has Python's threads, if they have been read already.
    """

    def __init__(
        self,
        sites: Sites,
        jumps: TailCalls,
        detail: int,
        cleanup: contextlib.ExitStack,
        only: Sequence[Thread] = (),
        python: interpreter.View | None = None,
    ) -> None:
        self.sites, self._jumps = sites, jumps
        self.host = host = sites.program
        runtimes = self._open_all(detail == FINDINGS, cleanup)
        self.natives = only or host.threads()
        self.pid, self.program = host.pid, host.path
        self.pointer_size, self.runtimes = host.pointer_size, host.runtimes
        if host.core is not None:
            self.has_lost_data = host.core.has_lost_data
            self.is_core_from_gdb = host.core.is_from_gdb
        self._makers = functools.lru_cache(None)(host.maker_of)
        self._stacks = functools.lru_cache(None)(Stack)
        self._python = python
        self._python_notes: list[str] = []
        facts: dict[str, object] = {"machine": host.machine}
        if detail == FINDINGS:
            crashes.find(host, self.natives)
            self._python_notes = self.read_python()
            main = (thread for thread in self.natives if thread.lwp == thread.pid)
            facts.update(
                surroundings.facts(host),
                runtime_count=len(self.runtimes),
                main_lwp=next((thread.ids()[1] for thread in main), 0),
            )
        flags = detail
        if detail == FINDINGS and host.is_live and not self._is_bare:
            self.conditions = surroundings.conditions(host)
            facts.update(surroundings.setup_facts(host, self.conditions))
            flags |= header.GOMPD_REQUEST_SETUP
        self._has_all_stacks = bool(self.unpatched)
        self._take_snapshots(runtimes, Request(flags, **facts), detail)
        if not self._has_all_stacks and self._needs_all_stacks():
            self._has_all_stacks = True
            self._take_snapshots(runtimes, Request(flags, **facts), detail)
        crashes.add_hung_handlers(self)
        ends.describe(host, self)
        faults.describe(host, {thread: self.stack(thread) for thread in self.natives})
        if self.unpatched:
            stitch.find_task_functions(self)

    def _take_snapshots(
        self, runtimes: dict[int, queries.Runtime], request: Request, detail: int
    ) -> None:
        for thread in self.natives:
            request.add(thread, self._facts(thread, detail))
        self.snapshots = [Snapshot(runtime, request) for runtime in runtimes.values()]
        for layout, snapshot in zip(runtimes, self.snapshots):
            if layout in self.host.unpatched:
                snapshot.unpatched = self.host.module_at(layout)
        self.merge(self.snapshots, len(self.natives))

    def _needs_all_stacks(self) -> bool:
        """Unwinding is slow, so at first the threads in our runtime are spared."""
        causes = (
            node.native
            for finding in self.findings
            for node in finding.causes
            if isinstance(node, rows.Thread)
            and node.wait == "lock"
            and finding.is_stuck
        )
        # Only its stack shows whether a primary thread has left its region.
        primaries = (region.thread for region in self.regions if region.level)
        if any(t and t.is_stuck and t.wait and t.lwp != self.pid for t in primaries):
            return True
        return any(lock.needs_stacks for lock in self.locks) or any(
            self.stack(thread).signal_frame() for thread in causes if thread
        )

    def read_python(self) -> list[str]:
        """Give the threads their Python frames, and return notes on any trouble."""
        if not (mark := self.host.address_of(interpreter.MARK)):
            return []
        self.interpreter = self.host.module_at(mark)
        self._python = python_threads.describe(self.host, self.natives, self._python)
        return [self._python.trouble] if self._python.trouble else []

    def open(self, layout: int, cleanup: contextlib.ExitStack) -> queries.Runtime:
        """Return the runtime that LAYOUT stands for, which may be NO_RUNTIME."""
        raise NotImplementedError

    def _open_all(
        self, may_be_none: bool, cleanup: contextlib.ExitStack
    ) -> dict[int, queries.Runtime]:
        """Open each runtime that can be read, and note the others."""
        host, opened = self.host, {}
        for layout in refusals.find_layouts(host):
            with contextlib.suppress(refusals.FitsNoTable):
                opened[layout] = self.open(layout, cleanup)
        modules = {layout: host.module_at(layout) for layout in opened}
        self.other_runtimes = [x for x in host.runtimes if x not in modules.values()]
        self.unpatched = [m for at, m in modules.items() if m and at in host.unpatched]
        if not opened and not may_be_none:
            raise CannotLook(refusals.why_none(host))
        self._is_bare = not opened
        return opened or {NO_RUNTIME: self.open(NO_RUNTIME, cleanup)}

    def _facts(self, thread: Thread, detail: int) -> dict[str, object]:
        """Return the fields of THREAD's gompd_native_thread_t."""
        facts: dict[str, object] = dict(zip(("pthread", "lwp"), thread.ids()))
        if self.conditions is not None:
            facts["cpus"] = self.conditions.cpus_of(thread.lwp)
        if detail == FINDINGS:
            facts.update(crashes.facts(self.host, thread, self.stack(thread)))
        elif not self.unpatched:
            return facts
        registers = thread.registers() if self.unpatched else thread.call_registers()
        call = registers.system_call
        facts.update(
            thread_pointer=registers.thread_pointer,
            system_call=0 if call is None else call + 1,
            registers=registers.values,
        )
        address = registers.values.get(PROGRAM_COUNTERS.get(self.host.machine, -1))
        is_in_runtime = address is not None and self.sites.is_runtime(address)
        flags = header.GOMPD_NATIVE_IN_RUNTIME * is_in_runtime
        flags |= header.GOMPD_NATIVE_KEPT * thread.is_kept
        if thread.holds_gil and self._python and self._python.is_simultaneous:
            flags |= header.GOMPD_NATIVE_HOLDS_GIL
        is_spared = address is None or (is_in_runtime and thread.lwp != thread.pid)
        if self._has_all_stacks or thread.crash or not is_spared:
            stack = self.stack(thread)
            facts.update(
                frames=list(self._frames(thread)), signal_frame=stack.signal_frame()
            )
            flags |= header.GOMPD_NATIVE_WHOLE_STACK * stack.is_whole()
            if detail == FINDINGS:
                flags |= ends.flags(self.host, stack, registers.thread_pointer)
        return {**facts, "flags": flags}

    def _frames(self, thread: Thread) -> Iterator[tuple[int, int, int, dict[int, int]]]:
        """Yield the fields of each gompd_frame_t of THREAD."""
        has_called = False
        for frame in self.stack(thread):
            if frame.kind in ("call", "signal"):
                site, sp, registers = frame.site, frame.sp, {}
                if self.unpatched and site.is_runtime:
                    registers = thread.frame_registers(frame)
                    sp = registers.get(STACK_POINTERS[self.host.machine], sp)
                function = stitch.entry_of(self.symbol_at(site.address), site.address)
                yield site.address + has_called, sp, function or 0, registers
                has_called = frame.kind == "call"

    def maker_of(self, runtime: Module) -> str:
        return self._makers(runtime)

    def uses(self) -> list[process.Use]:
        return runtime_users.find(self.host)

    def notes(self) -> list[str]:
        notes = refusals.notes(self.host, self.other_runtimes, self._is_bare)
        return notes + self._python_notes

    def stack(self, thread: NativeThread) -> Stack:
        return self._stacks(thread)

    def mapped_stack_size(self, thread: NativeThread) -> int:
        assert isinstance(thread, Thread)
        return crashes.stack_size(self.host, thread.registers().thread_pointer)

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

    def routines_called_on_line(self, site: Site) -> set[str]:
        return {
            call.name.partition("@")[0]
            for call in self.host.calls(site.address)
            if self.host.line_at(call.address) == (site.file, site.line)
        }

    def tail_calls(self, start: int, goal: str | int) -> list[Site]:
        return self._jumps.between(start, goal)

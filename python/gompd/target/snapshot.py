# Taking a snapshot of one runtime through gompd.h, and reading its tables.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterator, Sequence
from ctypes import byref, c_char_p, c_int64, c_uint64, c_void_p

from gompd.target import callbacks, model, queries
from gompd.target.model import word
from gompd.target.native import NativeThread
from gompd.target.runtimes import Runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Row = TypeVar("Row")

# The flags of a request: how much to read.
STACKS, TASKS, FINDINGS = 0, 1, 2

# Each table's number, and its row for the struct module.
_THREADS = 0, "q3Q2qQ6q"
_REGIONS = 1, "qQ4qQ6q"
_TASKS = 2, "qQ7q4Q2q"
_LOOPS = 3, "4q"
_LOCKS = 4, "Q3q"
_DEPENDS = 5, "2qQ"
_ORDERINGS = 6, "2q"
_EDGES = 7, "Q4q"
_FINDINGS = 8, "7q"
_PARTS = 9, "3q"


def _known(number: int) -> int | None:
    return None if number == -1 else number


def _at(rows: list[Row], index: int) -> Row | None:
    return rows[index] if 0 <= index < len(rows) else None


class Snapshot:
    """The tables of RUNTIME.  FACTS has a gompd_native_thread_t per native."""

    def __init__(
        self,
        runtime: Runtime,
        natives: list[NativeThread],
        facts: Sequence[tuple[int, ...]],
        flags: int,
        runtime_count: int,
    ) -> None:
        self.runtime = runtime
        self._handle = c_void_p()
        fields = [field for thread in facts for field in thread]
        threads = (c_uint64 * len(fields))(*fields)
        request = (c_uint64 * 5)(
            40, flags, runtime_count, len(facts), ctypes.addressof(threads)
        )
        status = runtime.call(
            "gompd_take_snapshot", runtime.space, request, byref(self._handle)
        )
        if status != callbacks.OK:
            raise runtime.unreadable(status)
        try:
            self._read_tables(natives)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.runtime.call("gompd_rel_snapshot", self._handle)

    def rows(self, number: int, layout: str) -> list[tuple[int, ...]]:
        """Return the rows of table NUMBER, unpacked as LAYOUT says."""
        start, count, stride = c_void_p(), c_uint64(), c_uint64()
        results = byref(start), byref(count), byref(stride)
        status = self.runtime.call("gompd_get_table", self._handle, number, *results)
        if status != callbacks.OK or not count.value:
            return []
        unknown_fields = stride.value - struct.calcsize(layout)
        data = ctypes.string_at(start, count.value * stride.value)
        return list(struct.iter_unpack(f"{layout}{unknown_fields}x", data))

    def _read_tables(self, natives: list[NativeThread]) -> None:
        threads, regions, tasks, locks = (
            self.rows(*table) for table in (_THREADS, _REGIONS, _TASKS, _LOCKS)
        )
        self.threads = [model.Thread() for _ in threads]
        self.regions = [model.Region() for _ in regions]
        self.tasks = [model.Task() for _ in tasks]
        self.locks = [model.Lock() for _ in locks]
        self._loops = [self._loop(row) for row in self.rows(*_LOOPS)]
        self._events: dict[int, model.Event] = {}
        self._states = queries.state_names(self.runtime)
        for index, (thread, row) in enumerate(zip(self.threads, threads)):
            self._fill_thread(thread, _at(natives, index), row)
        for region, row in zip(self.regions, regions):
            self._fill_region(region, row)
        for task, row in zip(self.tasks, tasks):
            self._fill_task(task, row)
        for lock, row in zip(self.locks, locks):
            self._fill_lock(lock, row)
            if lock.owner is not None:
                lock.owner.holds.append(lock)
        for index, kind, address in self.rows(*_DEPENDS):
            self.tasks[index].depends.append((word(model.DEPEND_KINDS, kind), address))
        for before, after in self.rows(*_ORDERINGS):
            self.tasks[after].predecessors.append(self.tasks[before])
        self.edges = list(self._edges())
        parts = self.rows(*_PARTS)
        self.findings = [self._finding(row, parts) for row in self.rows(*_FINDINGS)]

    def _fill_thread(
        self, thread: model.Thread, native: NativeThread | None, row: tuple[int, ...]
    ) -> None:
        status, flags, _, lwp, state, wait, _, lock, task, region, *numbers = row
        thread.native = native
        thread.lwp = native.lwp if native else lwp
        thread.is_openmp = bool(flags & 1)
        thread.is_worker = bool(flags & 2)
        thread.is_stuck = bool(flags & 4)
        thread.readable = status == callbacks.OK or not thread.is_openmp
        if status != callbacks.OK:
            state, wait, lock, task, region, *numbers = -1, 0, -1, -1, -1, -1, -1, -1
        unnamed_state = "undefined" if thread.readable else "unreadable"
        thread.state = self._states.get(state, unnamed_state)
        thread.wait = word(model.WAITS, wait)
        thread.lock = _at(self.locks, lock)
        thread.task = _at(self.tasks, task)
        thread.region = _at(self.regions, region)
        thread.thread_num, thread.place, thread.stack_size = map(_known, numbers)
        if thread.lock is not None:
            thread.lock.waiters.append(thread)

    def _fill_region(self, region: model.Region, row: tuple[int, ...]) -> None:
        status, flags, kind, enclosing, thread, task, function, *numbers = row
        region.readable = status == callbacks.OK
        region.is_cancelled = bool(flags & 1)
        region.lacks_tasks = bool(flags & 2)
        region.kind = word(model.GENERATORS, kind)
        region.enclosing = _at(self.regions, enclosing)
        region.thread = _at(self.threads, thread)
        region.encountering_task = _at(self.tasks, task)
        region.function = function
        *counts, limit, first = numbers
        region.level, region.active_level, region.size, region.requested = map(
            _known, counts
        )
        region.limited_by = word(model.LIMITS, max(limit, 0))
        size = region.size or 0
        region.members = self.tasks[first : first + size] if first >= 0 else []

    def _fill_task(self, task: model.Task, row: tuple[int, ...]) -> None:
        status, flags, kind, state, region, thread, thread_num, *rest = row
        generating, scheduling, function, _, exit_frame, enter_frame, priority, loop = (
            rest
        )
        task.readable = status == callbacks.OK
        task.is_final = bool(flags & 1)
        task.is_orphaned = bool(flags & 2)
        task.awaits_event = bool(flags & 4)
        task.is_stuck = bool(flags & 8)
        task.kind = word(model.TASK_KINDS, kind)
        task.state = word(model.TASK_STATES, state)
        task.region = _at(self.regions, region)
        task.thread = _at(self.threads, thread)
        task.thread_num = _known(thread_num)
        task.generating_task = _at(self.tasks, generating)
        task.scheduling_task = _at(self.tasks, scheduling)
        task.function = function
        task.exit_frame, task.enter_frame = exit_frame, enter_frame
        task.priority = priority
        task.loop = _at(self._loops, loop)

    def _fill_lock(self, lock: model.Lock, row: tuple[int, ...]) -> None:
        lock.address, kind, state, owner = row
        lock.kind = word(model.LOCK_KINDS, kind)
        lock.state = word(model.LOCK_STATES, state)
        lock.owner = _at(self.threads, owner) if lock.state == "held" else None

    @staticmethod
    def _loop(row: tuple[int, ...]) -> model.Loop:
        loop = model.Loop()
        loop.schedule = word(model.SCHEDULES, row[1])
        loop.chunk_size, loop.remaining = _known(row[2]), _known(row[3])
        return loop

    def _node(self, kind: int, index: int) -> model.Node | None:
        if kind == 3:
            return self.regions[index].barrier
        if kind == 4:
            return self._events.setdefault(index, model.Event(self.tasks[index]))
        tables = self.threads, self.tasks, self.locks
        return tables[kind][index] if kind < len(tables) else None

    def _edges(self) -> Iterator[model.Edge]:
        for flags, *ends in self.rows(*_EDGES):
            waiter, awaited = self._node(*ends[:2]), self._node(*ends[2:])
            if waiter is not None and awaited is not None:
                edge = model.Edge()
                edge.waiter, edge.awaited = waiter, awaited
                edge.on_cycle, edge.is_stuck = bool(flags & 1), bool(flags & 2)
                yield edge

    def _finding(
        self, row: tuple[int, ...], parts: list[tuple[int, ...]]
    ) -> model.Finding:
        finding = model.Finding()
        kind, stuck, region, finding.value, finding.limit, first, count = row
        name = c_char_p()
        self.runtime.call("gompd_get_finding_name", kind, byref(name))
        finding.kind = (name.value or b"unknown").decode()
        finding.is_stuck = bool(stuck)
        finding.region = _at(self.regions, region)
        finding.causes, finding.waiters, finding.bystanders = [], [], []
        roles = finding.causes, finding.waiters, finding.bystanders
        for role, node_kind, index in parts[first : first + count]:
            node = self._node(node_kind, index)
            if node is not None and role < len(roles):
                roles[role].append(node)
        return finding

    def read_lock(self, address: int, kind: str) -> model.Lock | None:
        """Describe the lock at ADDRESS, which no thread need be waiting for."""
        state, owner = c_int64(), c_int64()
        arguments = self._handle, c_uint64(address), byref(state), byref(owner)
        if self.runtime.call("gompd_get_lock_owner", *arguments) != callbacks.OK:
            return None
        lock = model.Lock()
        row = address, model.LOCK_KINDS.index(kind), state.value, owner.value
        self._fill_lock(lock, row)
        return lock

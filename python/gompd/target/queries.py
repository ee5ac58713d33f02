# Questions that standard OMPD answers: names of states, ICVs and settings.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import ctypes
import itertools
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_uint64, c_void_p

import gdb
from gompd.target import callbacks, cuda, debugger, runtimes
from gompd.target.callbacks import INCOMPLETE, OK, UNAVAILABLE
from gompd.target.native import NativeThread
from gompd.target.runtimes import Runtime

SCOPES = (
    "",
    "global",
    "device",
    "thread",
    "region",
    "implicit-task",
    "task",
    "teams",
    "target",
)
_STATE_UNDEFINED = 0x102
_ID_PTHREAD, _ID_LWP = 0, 1


def _take_string(pointer: c_void_p) -> str:
    text = ctypes.string_at(pointer).decode("utf-8", "backslashreplace")
    callbacks.free(pointer)
    return text


def state_names(runtime: Runtime) -> dict[int, str]:
    names = {}
    state, name, more = c_int64(_STATE_UNDEFINED), c_void_p(), c_int64(1)
    results = byref(state), byref(name), byref(more)
    while more.value:
        if runtime.call("ompd_enumerate_states", runtime.space, state, *results) != OK:
            break
        names[state.value] = _take_string(name).removeprefix("ompt_state_")
    return names


@debugger.cached
def _icv_tables() -> dict[int, dict[str, tuple[int, int]]]:
    return {}


def icvs(runtime: Runtime) -> dict[str, tuple[int, int]]:
    """Return the id and scope of each ICV, by name."""
    if runtime.layout not in _icv_tables():
        table = {}
        icv, name, scope, more = c_uint64(0), c_void_p(), c_int(), c_int(1)
        results = byref(icv), byref(name), byref(scope), byref(more)
        while more.value:
            if runtime.call("ompd_enumerate_icvs", runtime.space, icv, *results) != OK:
                break
            table[_take_string(name)] = icv.value, scope.value
        _icv_tables()[runtime.layout] = table
    return _icv_tables()[runtime.layout]


def settings(runtime: Runtime) -> dict[str, str]:
    """Return the OMP_ variables, as the runtime understood them."""
    array = POINTER(c_char_p)()
    if runtime.call("ompd_get_display_control_vars", runtime.space, byref(array)) != OK:
        return {}
    result = {}
    for entry in itertools.takewhile(bool, (array[n] for n in itertools.count())):
        name, _, value = entry.decode("utf-8", "backslashreplace").partition("=")
        result[name] = value
    runtime.call("ompd_rel_display_control_vars", byref(array))
    return result


class ThreadQuery:
    """The handles of one thread, which CLEANUP releases."""

    def __init__(
        self, runtime: Runtime, thread: NativeThread, cleanup: contextlib.ExitStack
    ) -> None:
        self.runtime = runtime
        self._cleanup = cleanup
        # Whether an answer was missing for another reason than that there is none.
        self.has_failed = False
        pthread, lwp = thread.ids()
        kind, size = (_ID_PTHREAD, debugger.pointer_size()) if pthread else (_ID_LWP, 8)
        value = (c_uint64 if size == 8 else ctypes.c_uint32)(pthread or lwp)
        identity = c_uint64(kind), c_uint64(size), byref(value)
        self.thread = self._get("thread", "thread_handle", runtime.space, *identity)

    def _get(
        self, kind: str, routine: str, source: c_void_p | None, *arguments: object
    ) -> c_void_p | None:
        handle = c_void_p()
        if source is None:
            return None
        status = self.runtime.call(
            f"ompd_get_{routine}", source, *arguments, byref(handle)
        )
        if status != OK:
            self.has_failed |= status != UNAVAILABLE
            return None
        self._cleanup.callback(self.runtime.call, f"ompd_rel_{kind}_handle", handle)
        return handle

    def _task(self) -> c_void_p | None:
        return self._get("task", "curr_task_handle", self.thread)

    def _region(self) -> c_void_p | None:
        return self._get("parallel", "task_parallel_handle", self._task())

    def _handle(self, scope: str) -> c_void_p | None:
        if scope in ("global", "device"):
            return self.runtime.space
        if scope == "thread":
            return self.thread
        if scope == "task":
            return self._task()
        if scope == "implicit-task":
            task = self._task()
            if self.number("explicit-task-var"):
                number = self.number("thread-num-var") or 0
                return self._get("task", "task_in_parallel", self._region(), number)
            return task
        return self._region()

    def _icv(self, routine: str, name: str, result: object) -> bool:
        icv, scope = icvs(self.runtime).get(name, (0, 0))
        handle = self._handle(SCOPES[scope]) if 0 < scope < len(SCOPES) else None
        if handle is None:
            return False
        status = self.runtime.call(routine, handle, scope, c_uint64(icv), result)
        self.has_failed |= status not in (OK, INCOMPLETE, UNAVAILABLE)
        return status in (OK, INCOMPLETE)

    def number(self, name: str) -> int | None:
        value = c_int64()
        known = self._icv("ompd_get_icv_from_scope", name, byref(value))
        return value.value if known else None

    def string(self, name: str) -> str | None:
        text = c_void_p()
        known = self._icv("ompd_get_icv_string_from_scope", name, byref(text))
        return _take_string(text) if known else None

    def task_function(self) -> int | None:
        task, entry = self._task(), (c_uint64 * 2)()
        known = task and self.runtime.call("ompd_get_task_function", task, entry) == OK
        return entry[1] or None if known else None


@contextlib.contextmanager
def selected_thread() -> Iterator[ThreadQuery]:
    """Ask the runtime that knows the selected thread, or else the first."""
    if cuda.has_focus():
        from gompd.target import warps

        with warps.in_focus() as warp:
            yield warp
        return
    layouts = runtimes.require_layouts()
    thread = NativeThread(gdb.selected_thread())
    with contextlib.ExitStack() as cleanup:
        asked = []
        for layout in layouts:
            runtime = Runtime(layout)
            cleanup.callback(runtime.close)
            asked.append(ThreadQuery(runtime, thread, cleanup))
        if len(asked) > 1:
            asked.sort(key=lambda q: (-(q.number("levels-var") or 0), q.thread is None))
        yield asked[0]

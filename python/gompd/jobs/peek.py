# What the threads of a process seem to be doing, seen without stopping it.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
from collections import namedtuple

import gompd
from gompd import layouts, proc

# As native/peek.c has them.  STAMP is that of gompd.h.
Glimpse = namedtuple("Glimpse", "occupation stamp")
UNKNOWN, IDLE, AT_WORK, WAITING, STUCK = range(5)

# Each thread's glimpse, by its LWP.
Sight = dict[int, Glimpse]


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(f"{gompd.runtime_dir}/gompd-peek.so")
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    library.gompd_peek.restype = ctypes.c_bool
    library.gompd_peek.argtypes = ctypes.c_int, ctypes.c_uint64, pointer, size, pointer
    return library


def stuck_in(sight: Sight) -> set[tuple[int, Glimpse]]:
    """Return the waits in SIGHT that seem to be for ever."""
    return {each for each in sight.items() if each[1].occupation == STUCK}


def only_waits_for_others(pid: int, lwp: int) -> bool:
    """Tell whether the thread LWP sleeps until a child ends or a pipe has input."""
    directory = proc.thread_dir(pid, lwp)
    with contextlib.suppress(ValueError, OSError):
        call, descriptor = (
            int(x, 0) for x in proc.read(f"{directory}/syscall").split()[:2]
        )
        if call == ctypes.c_long.in_dll(_library(), "gompd_read_call").value:
            return os.readlink(f"{directory}/fd/{descriptor}").startswith("pipe:")
        return call in (ctypes.c_long * 2).in_dll(_library(), "gompd_child_waits")
    return False


class Peeker:
    """Reads the runtimes of the running process PID."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._layouts: list[int] = []
        self._has_other_ids = proc.inner_id(pid, pid) != pid

    def has_runtime(self) -> bool:
        self._layouts = self._layouts or layouts.of_process(self._pid)
        return bool(self._layouts)

    def sight(self) -> Sight:
        """May raise PermissionError."""
        lwps = proc.lwps(self._pid)
        ids = (
            [proc.inner_id(self._pid, x) for x in lwps] if self._has_other_ids else lwps
        )
        rows = (ctypes.c_uint64 * 2 * len(lwps))()
        arguments = (ctypes.c_uint64 * len(lwps))(*ids), len(lwps), rows
        if self.has_runtime():
            gone = contextlib.suppress(FileNotFoundError, ProcessLookupError)
            with gone, open(f"{proc.live_dir(self._pid)}/mem", "rb", 0) as memory:
                for layout in self._layouts:
                    if not _library().gompd_peek(memory.fileno(), layout, *arguments):
                        self._layouts = []  # After exec or dlclose.
        return {lwp: Glimpse(*row) for lwp, row in zip(lwps, rows)}

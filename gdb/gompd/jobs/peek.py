# Tell whether a process seems stuck, without stopping it.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import time
from collections.abc import Callable

import gompd
from gompd import elf

# Memory that changes while it is read can look stuck, but not time and again.
_CONFIRMATIONS = 3
_SECONDS_BETWEEN = 0.1


@functools.cache
def _analysis() -> Callable[..., int]:
    ctypes.CDLL(f"{gompd.runtime_dir}/libgompd.so.1", os.RTLD_GLOBAL)
    function = ctypes.CDLL(f"{gompd.runtime_dir}/gompd-peek.so").gompd_peek
    function.restype = ctypes.c_int64
    function.argtypes = ctypes.c_int, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_size_t
    return function


@functools.lru_cache(256)
def _layout_offset(path: bytes, _inode: bytes) -> int | None:
    """Return how far the layout table lies from the start of the mapped PATH."""
    with contextlib.suppress(OSError, elf.NotElf), elf.File(path) as image:
        address = image.symbol(b"gompd_layout")
        if address is not None:
            return int(address - image.of_type(elf.PT_LOAD)[0].address)
    return None


def _layouts(pid: int) -> list[int]:
    """Return the address of the layout table of each runtime of ours in PID."""
    program = os.readlink(b"/proc/%d/exe" % pid)
    found = []
    with open(f"/proc/{pid}/maps", "rb") as maps:
        for line in maps:
            if b"gomp" not in line and program not in line:
                continue
            span, _, offset, _, inode, path = line.rstrip(b"\n").split(None, 5)
            if int(offset, 16) == 0:
                distance = _layout_offset(path, inode)
                if distance is not None:
                    found.append(int(span.partition(b"-")[0], 16) + distance)
    return found


class Peeker:
    """Reads the runtimes of the running process PID."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._layouts: list[int] = []

    def has_runtime(self) -> bool:
        if not self._layouts:
            with contextlib.suppress(OSError):
                self._layouts = _layouts(self._pid)
        return bool(self._layouts)

    def _stuck_thread(self) -> int:
        """Return the LWP of a thread that seems stuck, or 0."""
        lwps = [int(name) for name in os.listdir(f"/proc/{self._pid}/task")]
        array = (ctypes.c_uint64 * len(lwps))(*lwps)
        with open(f"/proc/{self._pid}/mem", "rb", buffering=0) as memory:
            results = [
                _analysis()(memory.fileno(), layout, array, len(lwps))
                for layout in self._layouts
            ]
        if -1 in results:
            self._layouts = []  # After exec or dlclose.
        return max([0, *results])

    def seems_stuck(self) -> bool:
        """May raise PermissionError."""
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            thread = self._stuck_thread() if self.has_runtime() else 0
            for _ in range(_CONFIRMATIONS if thread else 0):
                time.sleep(_SECONDS_BETWEEN)
                if self._stuck_thread() != thread:
                    return False
            return thread != 0
        return False

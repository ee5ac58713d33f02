# The callbacks through which libgompd reads the selected inferior.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import _signal
import contextlib
import ctypes
import sys
import time
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_uint64, c_void_p

import gdb
from gompd.binding import header
from gompd.hosts.gdb import debugger, modules, program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OK, ERROR = header.ompd_rc_ok, header.ompd_rc_error

_READS_BETWEEN_CHECKS = 1024
_SECONDS_BETWEEN_NOTICES = 2
_STRING_STEP = 256

_libc = ctypes.CDLL(None)
_libc.malloc.restype = c_void_p
_libc.malloc.argtypes = [ctypes.c_size_t]
free = _libc.free
free.restype = None
free.argtypes = [c_void_p]

_Address = POINTER(header.ompd_address_t)
_Reader = CFUNCTYPE(c_int, c_void_p, c_void_p, _Address, c_uint64, c_void_p)
_Converter = CFUNCTYPE(c_int, c_void_p, c_void_p, c_uint64, c_uint64, c_void_p)


class _Call:
    """The state of one call into the library."""

    def __init__(self, layout: int, read_device: Callable[..., bytes] | None) -> None:
        self.layout = layout
        self.read_device = read_device
        self.read_memory = gdb.selected_inferior().read_memory
        self.core = modules.core()
        self.swaps = debugger.is_big_endian() != (sys.byteorder == "big")
        self.failure: BaseException | None = None
        self.reads = 0
        self.last_notice = time.monotonic()

    def check_progress(self) -> None:
        if _signal.SIGINT in _signal.sigpending():
            raise KeyboardInterrupt
        if time.monotonic() - self.last_notice > _SECONDS_BETWEEN_NOTICES:
            self.last_notice = time.monotonic()
            gdb.write(
                f"Still reading ({self.reads} reads); Ctrl-C stops.\n", gdb.STDERR
            )
            gdb.flush(gdb.STDERR)

    def read(self, address: int, size: int) -> bytes:
        self.reads += 1
        if self.reads % _READS_BETWEEN_CHECKS == 0:
            self.check_progress()
        # gdb would fill in what a core has lost from the file on disk.
        if self.core is not None and self.core.has_lost(address, size):
            raise gdb.MemoryError
        return bytes(self.read_memory(address, size))

    def status_for(self, error: BaseException) -> int:
        if isinstance(error, (gdb.error, OverflowError)):
            return ERROR
        self.failure = error
        return header.ompd_rc_callback_error


_call: _Call


@contextlib.contextmanager
def serving(
    layout: int, read_device: Callable[..., bytes] | None = None
) -> Iterator[None]:
    """Let the library read the runtime whose table is at LAYOUT.

    READ_DEVICE takes a segment, an address and a size.
    """
    global _call
    _call = _Call(layout, read_device)
    # Ctrl-C between C and Python would give the library an undefined result.
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGINT])
    try:
        yield
    finally:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)
    if _call.failure is not None:
        raise _call.failure


@CFUNCTYPE(c_int, c_uint64, POINTER(c_void_p))
def _allocate(size: int, result: ctypes.Array[c_void_p]) -> int:
    result[0] = _libc.malloc(size or 1)
    return OK if result[0] else header.ompd_rc_nomem


@CFUNCTYPE(c_int, c_void_p)
def _release(block: int) -> int:
    free(block)
    return OK


@CFUNCTYPE(c_int, c_void_p, POINTER(header.ompd_device_type_sizes_t))
def _type_sizes(_context: int, sizes: Any) -> int:
    word = debugger.pointer_size()
    sizes[0] = header.ompd_device_type_sizes_t(1, 2, 4, word, 8, word)
    return OK


@CFUNCTYPE(c_int, c_void_p, c_void_p, c_char_p, _Address, c_char_p)
def _look_up(_context: int, _thread: int, name: bytes, result: Any, _: bytes) -> int:
    try:
        address = program.current().look_up(_call.layout, name.decode())
    except BaseException as error:
        return _call.status_for(error)
    if address is None:
        return ERROR
    result[0] = header.ompd_address_t(address=address)
    return OK


@_Reader
def _read(_context: int, _thread: int, at: Any, size: int, buffer: int) -> int:
    start = at[0]
    try:
        if start.segment and _call.read_device is not None:
            data = _call.read_device(start.segment, start.address, size)
        else:
            data = _call.read(start.address, size)
        ctypes.memmove(buffer, data, size)
    except BaseException as error:
        return _call.status_for(error)
    return OK


@_Reader
def _read_string(_context: int, _thread: int, at: Any, size: int, buffer: int) -> int:
    start, done = at[0].address, 0
    while done < size:
        # Aligned steps never reach into the page after the string.
        step = min(size - done, _STRING_STEP - (start + done) % _STRING_STEP)
        try:
            text, end, _ = _call.read(start + done, step).partition(b"\0")
        except BaseException as error:
            return _call.status_for(error)
        ctypes.memmove(buffer + done, text + end, len(text + end))
        if end:
            return OK
        done += step
    return header.ompd_rc_incomplete


@_Converter
def _convert(_context: int, source: int, unit: int, count: int, target: int) -> int:
    if _call.swaps:
        data = ctypes.string_at(source, unit * count)
        units = (
            data[start : start + unit][::-1] for start in range(0, len(data), unit)
        )
        ctypes.memmove(target, b"".join(units), len(data))
    else:
        ctypes.memmove(target, source, unit * count)
    return OK


@CFUNCTYPE(c_int, c_void_p, c_uint64, c_uint64, c_void_p, POINTER(c_void_p))
def _thread_context(
    context: int, _kind: int, _size: int, _id: int, result: ctypes.Array[c_void_p]
) -> int:
    # Only the block in cuda-gdb's focus is asked about, and READ_DEVICE knows it.
    result[0] = context
    return OK


@CFUNCTYPE(c_int)
def _refuse() -> int:
    return header.ompd_rc_unsupported


_ROUTINES = {
    "alloc_memory": _allocate,
    "free_memory": _release,
    "sizeof_type": _type_sizes,
    "symbol_addr_lookup": _look_up,
    "read_memory": _read,
    "write_memory": _refuse,
    "read_string": _read_string,
    "device_to_host": _convert,
    "host_to_device": _convert,
    "get_thread_context_for_thread_id": _thread_context,
}
TABLE = header.ompd_callbacks_t(
    **{name: ctypes.cast(routine, c_void_p) for name, routine in _ROUTINES.items()}
)

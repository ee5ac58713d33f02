# Loading libgompd, from no place that the debugged program chooses alone.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import ctypes
import fnmatch
import functools
import os
from collections.abc import Iterator

import gdb
import gompd
from gompd.target import callbacks, debugger, symbols

API_VERSION = 202411
NAME = "libgompd.so.1"
_MAX_LOCATIONS = 16
_MAX_PATH = 4096


@functools.cache
def _load(path: str) -> ctypes.PyDLL | None:
    try:
        # The callbacks need the interpreter's lock, so keep it.
        library = ctypes.PyDLL(path)
        status = library.ompd_initialize(ctypes.c_int64(API_VERSION), callbacks.TABLE)
        return library if status == callbacks.OK and library.gompd_get_table else None
    except (OSError, AttributeError):
        return None


def _named_by_program() -> list[str]:
    variable = symbols.address_of("ompd_dll_locations")
    characters = gdb.selected_inferior().architecture().integer_type(8).pointer()
    paths = []
    try:
        array = debugger.read_word(variable) if variable else 0
        for index in range(_MAX_LOCATIONS if array else 0):
            entry = debugger.read_word(array + index * debugger.pointer_size())
            if not entry:
                break
            name = gdb.Value(entry).cast(characters)
            path = bytearray()
            while len(path) < _MAX_PATH and int(name[len(path)]):
                path.append(int(name[len(path)]) & 0xFF)
            paths.append(os.fsdecode(bytes(path)))
    except gdb.error:
        pass
    return paths


def _is_in_safe_path(path: str) -> bool:
    debug_dirs = gdb.parameter("debug-file-directory") or ""
    setting = gdb.parameter("auto-load safe-path") or ""
    setting = setting.replace("$debugdir", debug_dirs)
    setting = setting.replace("$datadir", gdb.parameter("data-directory"))
    for entry in filter(None, setting.split(":")):
        pattern = os.path.realpath(os.path.expanduser(entry)).rstrip("/").split("/")
        parts = path.split("/")
        if len(parts) >= len(pattern) and all(map(fnmatch.fnmatchcase, parts, pattern)):
            return True
    return False


def _trusted_paths() -> Iterator[str]:
    yield os.path.realpath(os.path.join(gompd.runtime_dir, NAME))
    for path in _named_by_program():
        if os.path.isabs(path) and _is_in_safe_path(os.path.realpath(path)):
            yield os.path.realpath(path)
    yield NAME


def candidates() -> Iterator[ctypes.PyDLL]:
    """Yield our own library, then others in case the runtime is newer than it."""
    for path in _trusted_paths():
        library = _load(path)
        if library is not None:
            yield library

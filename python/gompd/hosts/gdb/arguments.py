# The arguments of a frame, as short texts.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib

import gdb
from gompd.hosts.gdb import debugger
from gompd.model.code import Frame, NativeThread

_SCALARS = (
    gdb.TYPE_CODE_INT,
    gdb.TYPE_CODE_FLT,
    gdb.TYPE_CODE_BOOL,
    gdb.TYPE_CODE_CHAR,
    gdb.TYPE_CODE_ENUM,
    gdb.TYPE_CODE_PTR,
)
_MAX_CHARACTERS = 40


def _argument(symbol: gdb.Symbol, frame: gdb.Frame) -> str:
    try:
        value = symbol.value(frame)
        if value.type.strip_typedefs().code not in _SCALARS:
            return "..."
        return debugger.text(
            lambda: value.format_string(raw=True, max_elements=_MAX_CHARACTERS)
        )
    except debugger.UNREADABLE:
        return "<unreadable>"


def of_frame(thread: NativeThread, frame: Frame) -> list[tuple[str, str]]:
    found = []
    with contextlib.suppress(*debugger.UNREADABLE):
        debugger.switch_to(thread.handle)
        block = frame.handle.block()
        while block.function is None:
            block = block.superblock
        for symbol in (symbol for symbol in block if symbol.is_argument):
            name = debugger.attribute(symbol, "name")
            found.append((name, _argument(symbol, frame.handle)))
    return found

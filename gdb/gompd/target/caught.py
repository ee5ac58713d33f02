# A signal that bin/gompd-watch.c holds back, shown as if gdb had caught it.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import gdb
from gompd.target import debugger, modules, symbols

_LIBRARY = "gompd-watch.so"
_LWP, _SIGNAL = "gompd_caught_lwp", "gompd_caught_signal"
_PID_SIZE = 4


def signal_info(lwp: int, from_gdb: gdb.Value) -> gdb.Value:
    """Return the siginfo of the thread LWP, of which gdb has seen FROM_GDB."""
    holder, info = symbols.address_of(_LWP), symbols.address_of(_SIGNAL)
    if holder is None or info is None:
        return from_gdb
    if (
        debugger.as_number(gdb.selected_inferior().read_memory(holder, _PID_SIZE))
        != lwp
    ):
        return from_gdb
    return gdb.Value(info).cast(from_gdb.type.pointer()).dereference()


def newest_frame() -> gdb.Frame:
    """Return the selected thread's newest frame outside our signal handler."""
    frame, module = gdb.newest_frame(), None
    if symbols.address_of(_LWP) is not None:
        while frame is not None and frame.type() != gdb.SIGTRAMP_FRAME:
            module = modules.module_at(frame.pc())
            if module is None or not module.is_system:
                break
            frame = frame.older()
    if frame is not None and module is not None and module.name == _LIBRARY:
        return frame.older() or frame
    return gdb.newest_frame()

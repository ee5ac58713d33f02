# Asking OMPD about the thread that the user has selected.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from ctypes import c_uint32, c_uint64

import gdb
from gompd.binding import header
from gompd.binding.queries import ThreadQuery
from gompd.hosts.gdb import cuda, debugger, library, program, threads, warps


@contextlib.contextmanager
def selected_thread() -> Iterator[ThreadQuery]:
    """Ask the runtime that knows the selected thread, or else the first."""
    if cuda.has_focus():
        with warps.in_focus() as warp:
            yield warp
        return
    layouts = program.require_layouts()
    pthread, lwp = threads.Thread(program.current().sites, gdb.selected_thread()).ids()
    kind = header.OMPD_THREAD_ID_PTHREAD if pthread else header.OMPD_THREAD_ID_LWP
    is_short = pthread and debugger.pointer_size() != 8
    value = (c_uint32 if is_short else c_uint64)(pthread or lwp)
    with contextlib.ExitStack() as cleanup:
        runtimes = [library.Runtime(layout, cleanup) for layout in layouts]
        asked = [ThreadQuery(runtime, kind, value) for runtime in runtimes]
        if len(asked) > 1:
            asked.sort(key=lambda q: (-(q.number("levels-var") or 0), q.thread is None))
        yield asked[0]

# Asking OMPD about the thread that the user has selected.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from ctypes import c_uint32, c_uint64

import gdb
from gompd import CannotLook
from gompd.binding import header
from gompd.binding.queries import ThreadQuery
from gompd.binding.snapshot import Request, Snapshot
from gompd.hosts import refusals
from gompd.hosts.gdb import cuda, debugger, library, program, threads, warps
from gompd.hosts.program import EM_AARCH64
from gompd.model.code import Module


def _open_all(
    layouts: list[int], thread: threads.Thread, cleanup: contextlib.ExitStack
) -> list[library.Runtime]:
    host, runtimes = program.current(), []
    for layout in layouts:
        with contextlib.suppress(refusals.FitsNoTable):
            runtimes.append(library.Runtime(layout, cleanup))
    if not runtimes:
        raise CannotLook(refusals.why_none(host))
    for runtime in runtimes:
        # There, only a snapshot shows libgompd the way from an id to the thread.
        if runtime.layout in host.unpatched and host.machine == EM_AARCH64:
            request, pointer = Request(0), thread.registers().thread_pointer
            ids = dict(zip(("pthread", "lwp"), thread.ids()))
            request.add(thread, {**ids, "thread_pointer": pointer})
            Snapshot(runtime, request)
    return runtimes


def unpatched_runtime(query: ThreadQuery) -> list[Module]:
    """Return the runtime of QUERY's thread, if it is unpatched and that is at work."""
    host, layout = program.current(), getattr(query.runtime, "layout", 0)
    if layout not in host.unpatched or query.thread is None or query.is_idle():
        return []
    return [*filter(None, [host.module_at(layout)])]


@contextlib.contextmanager
def selected_thread() -> Iterator[ThreadQuery]:
    """Ask the runtime that knows the selected thread, or else the first."""
    if cuda.has_focus():
        with warps.in_focus() as warp:
            yield warp
        return
    layouts = program.require_layouts()
    thread = threads.Thread(program.current().sites, gdb.selected_thread())
    pthread, lwp = thread.ids()
    kind = header.OMPD_THREAD_ID_PTHREAD if pthread else header.OMPD_THREAD_ID_LWP
    is_short = pthread and debugger.pointer_size() != 8
    value = (c_uint32 if is_short else c_uint64)(pthread or lwp)
    with contextlib.ExitStack() as cleanup:
        runtimes = _open_all(layouts, thread, cleanup)
        asked = [ThreadQuery(runtime, kind, value) for runtime in runtimes]
        if len(asked) > 1:
            asked.sort(key=lambda q: (-(q.number("levels-var") or 0), q.thread is None))
        yield asked[0]

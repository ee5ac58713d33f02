# A thread's frames, as gdb unwinds them.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from collections.abc import Iterator

import gdb
from gompd.hosts.gdb import debugger, held_signal
from gompd.hosts.sites import Sites
from gompd.model.code import Frame, Site

# From a frame's stack pointer to the canonical frame address of its callee.
_CFA_OFFSETS = {"s390:64-bit": 160, "s390:31-bit": 96, "sparc:v9": 2047}
_KINDS = {
    gdb.NORMAL_FRAME: "call",
    gdb.INLINE_FRAME: "inline",
    gdb.TAILCALL_FRAME: "tail-call",
    gdb.SIGTRAMP_FRAME: "signal",
}


@debugger.cached
def _known_sites() -> dict[tuple[int, int, int], Site]:
    return {}


def _site(sites: Sites, frame: gdb.Frame, address: int, inline_depth: int) -> Site:
    key = address, inline_depth, frame.type()
    site = _known_sites().get(key)
    if site is None:
        is_inlined = frame.type() == gdb.INLINE_FRAME
        site = sites.at(address, debugger.text(frame.name) if is_inlined else "")
        place = frame.find_sal()
        if place.symtab is not None:
            site.at(debugger.attribute(place.symtab, "filename"), place.line)
        # After "step", gdb may hide inlined frames where the thread stands.
        if site.is_runtime or site.is_system or address != frame.pc():
            _known_sites()[key] = site
    return site


def _why_no_older(oldest: gdb.Frame) -> str:
    reason = oldest.unwind_stop_reason()
    is_end = reason in (gdb.FRAME_UNWIND_NO_REASON, gdb.FRAME_UNWIND_OUTERMOST)
    return "" if is_end else str(gdb.frame_stop_reason_string(reason))


def unwind(sites: Sites, thread: gdb.InferiorThread) -> Iterator[Frame]:
    newer: Frame | None = None
    address = inline_depth = sp = 0
    try:
        debugger.switch_to(thread)
        frame = held_signal.newest_frame()
        while frame is not None:
            if newer is not None and newer.kind == "inline":
                inline_depth += 1
            else:
                # A return address may belong to the next line, or the next function.
                has_called = newer is not None and newer.kind != "signal"
                address, inline_depth, sp = max(0, frame.pc() - has_called), 0, 0
                if not (has_called and sites.is_runtime(address)):
                    sp = debugger.as_address(frame.read_register("sp")) + _cfa_offset()
            site = _site(sites, frame, address, inline_depth)
            yield (newer := Frame(site, _KINDS.get(frame.type(), "other"), sp, frame))
            debugger.switch_to(thread)
            if (frame := frame.older()) is None:
                newer.cut_short = _why_no_older(newer.handle)
    except gdb.error as error:
        if newer is not None:
            newer.cut_short = str(error)


@debugger.cached
def _cfa_offset() -> int:
    name = debugger.architecture()
    return next((n for start, n in _CFA_OFFSETS.items() if name.startswith(start)), 0)

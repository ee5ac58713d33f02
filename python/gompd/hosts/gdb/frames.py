# A thread's stack, unwound no further than is asked, and whose code each frame is.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import re
from collections.abc import Iterator

import gdb
from gompd.hosts.gdb import debugger, held_signal, modules, runtimes, symbols
from gompd.model.code import Frame, Site

# Only runaway recursion goes deeper, and unwinding all of that takes minutes.
MAX_FRAMES = 10000

_RUNTIME_NAME = re.compile(r"(GOMP|GOACC|gompd?|goacc|ompd?)_")
# From a frame's stack pointer to the canonical frame address of its callee.
_CFA_OFFSETS = {"s390:64-bit": 160, "s390:31-bit": 96, "sparc:v9": 2047}
_KINDS = {
    gdb.NORMAL_FRAME: "call",
    gdb.INLINE_FRAME: "inline",
    gdb.TAILCALL_FRAME: "tail-call",
    gdb.SIGTRAMP_FRAME: "signal",
}


@debugger.cached
def is_runtime_code(address: int) -> bool:
    module = modules.module_at(address)
    if module is None or module not in runtimes.loaded():
        return False
    if not module.is_program and "omp" in module.name:
        return True
    # The runtime is linked into something else.
    file = symbols.line_at(address)[0]
    if "libgomp/" in file and "/testsuite/" not in file:
        return True
    symbol = symbols.symbol_at(address)
    if symbol is None or not _RUNTIME_NAME.match(symbol[0]):
        return False
    # Programs have names with omp_ too, but not with GOMP_.
    return not file or not symbol[0].startswith("omp")


def site_at(address: int, inlined: str = "") -> Site:
    """Describe ADDRESS, or the function called INLINED there, without its line."""
    site = Site(address, "", modules.module_at(address))
    site.is_runtime, site.is_inlined = is_runtime_code(address), bool(inlined)
    symbol = symbols.symbol_at(address)
    site.symbol = symbols.source_name(symbol[0]) if symbol else ""
    if inlined and not symbols.is_outlined(inlined):
        site.function = symbols.source_name(inlined)
    else:
        site.function = symbols.function_name(address)
        site.is_outlined = bool(symbol and symbols.is_outlined(symbol[0]))
    return site


def origin(function: int) -> Site:
    return site_at(function).at(*symbols.directive_line(function))


@debugger.cached
def _known_sites() -> dict[tuple[int, int, int], Site]:
    return {}


class Stack:
    def __init__(self, thread: gdb.InferiorThread) -> None:
        self.thread = thread
        self._frames: list[Frame] = []
        self._is_complete = False
        self._address = 0
        self._inline_depth = 0

    def __iter__(self) -> Iterator[Frame]:
        index = 0
        while index < len(self._frames) or self._unwind_one():
            yield self._frames[index]
            index += 1

    def below_handlers(self) -> list[Frame]:
        """Return the frames without those of signal handlers."""
        frames = list(self)
        handlers = [n for n, f in enumerate(frames) if f.kind == "signal"]
        return frames[handlers[-1] + 1 :] if handlers else frames

    def _unwind_one(self) -> bool:
        if self._is_complete:
            return False
        self._is_complete = True
        if len(self._frames) == MAX_FRAMES:
            self._frames[-1].cut_short = f"more than {MAX_FRAMES} frames"
            return False
        try:
            debugger.switch_to(self.thread)
            newer = self._frames[-1].handle if self._frames else None
            frame = held_signal.newest_frame() if newer is None else newer.older()
            if frame is None:
                self._note_end(newer)
                return False
            self._frames.append(self._describe(frame))
        except gdb.error as error:
            for oldest in self._frames[-1:]:
                oldest.cut_short = str(error)
            return False
        site = self._frames[-1].site
        self._is_complete = site.symbol in ("main", "MAIN__") and not (
            site.is_outlined or site.is_inlined
        )
        return True

    def _note_end(self, oldest: gdb.Frame) -> None:
        reason = oldest.unwind_stop_reason()
        if reason not in (gdb.FRAME_UNWIND_NO_REASON, gdb.FRAME_UNWIND_OUTERMOST):
            self._frames[-1].cut_short = gdb.frame_stop_reason_string(reason)

    def _describe(self, frame: gdb.Frame) -> Frame:
        newer = self._frames[-1] if self._frames else None
        if newer is not None and newer.kind == "inline":
            self._inline_depth += 1
            sp = newer.sp
        else:
            # A return address may belong to the next line, or the next function.
            has_called = newer is not None and newer.kind != "signal"
            self._address, self._inline_depth = max(0, frame.pc() - has_called), 0
            sp = 0
            if not (has_called and is_runtime_code(self._address)):
                sp = debugger.as_address(frame.read_register("sp")) + _cfa_offset()
        kind = frame.type()
        key = self._address, self._inline_depth, kind
        site = _known_sites().get(key)
        if site is None:
            inlined = debugger.text(frame.name) if kind == gdb.INLINE_FRAME else ""
            site = site_at(self._address, inlined)
            place = frame.find_sal()
            if place.symtab is not None:
                site.at(debugger.attribute(place.symtab, "filename"), place.line)
            # After "step", gdb may hide inlined frames where the thread stands.
            if site.is_runtime or site.is_system or self._address != frame.pc():
                _known_sites()[key] = site
        return Frame(site, _KINDS.get(kind, "other"), sp, frame)


@debugger.cached
def _cfa_offset() -> int:
    name = debugger.architecture()
    return next((n for start, n in _CFA_OFFSETS.items() if name.startswith(start)), 0)

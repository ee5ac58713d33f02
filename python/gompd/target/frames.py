# A thread's stack, unwound no further than is asked, and whose code each frame is.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import re
from collections.abc import Iterator

import gdb
from gompd.target import caught, debugger, modules, runtimes, symbols

# Only runaway recursion goes deeper, and unwinding all of that takes minutes.
MAX_FRAMES = 10000

_RUNTIME_NAME = re.compile(r"(GOMP|GOACC|gompd?|goacc|ompd?)_")
# From a frame's stack pointer to the canonical frame address of its callee.
_CFA_OFFSETS = {"s390:64-bit": 160, "s390:31-bit": 96, "sparc:v9": 2047}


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


class Site:
    """A place in the code: a function and, given -g, its file and line."""

    def __init__(self, address: int, inlined: str = "") -> None:
        self.address = address
        self.module = modules.module_at(address)
        self.is_runtime = is_runtime_code(address)
        self.is_inlined = bool(inlined)
        if symbols.is_outlined(inlined):
            inlined = ""
        symbol = symbols.symbol_at(address)
        self.is_outlined = not inlined and bool(
            symbol and symbols.is_outlined(symbol[0])
        )
        # The name that other modules call it by: "read", not "__GI___libc_read".
        self.symbol = symbols.source_name(symbol[0]) if symbol else ""
        self.function = (
            symbols.source_name(inlined) if inlined else symbols.function_name(address)
        )
        self.file, self.line = "", 0

    @property
    def is_system(self) -> bool:
        return (
            (self.module is not None and self.module.is_system)
            or (self.is_inlined and self.file.startswith("/usr/include/"))
            or self.function.startswith(("std::", "__gnu_cxx::", "__gthread_"))
        )

    @property
    def is_own(self) -> bool:
        """Tell whether this is code of the program or its libraries."""
        return not self.is_runtime and not self.is_system

    def at(self, file: str, line: int) -> Site:
        self.file, self.line = file, line
        return self


@debugger.cached
def _known_sites() -> dict[tuple[int, int, int], Site]:
    return {}


class Frame:
    """One of gdb's frames, or one that a tail call removed and gdb lacks."""

    def __init__(self, site: Site, frame: gdb.Frame | None = None, sp: int = 0) -> None:
        self.site = site
        self.gdb_frame: gdb.Frame = frame
        # 0 for callers in the runtime, where it is of no use.
        self.sp = sp
        self.type = gdb.TAILCALL_FRAME if frame is None else frame.type()


class Stack:
    def __init__(self, thread: gdb.InferiorThread) -> None:
        self.thread = thread
        self._frames: list[Frame] = []
        self._is_complete = False
        # Why the stack ends before its oldest frame, if it does.
        self._cut_short = ""
        self._address = 0
        self._inline_depth = 0

    def __iter__(self) -> Iterator[Frame]:
        index = 0
        while index < len(self._frames) or self._unwind_one():
            yield self._frames[index]
            index += 1

    def cut_after(self, frame: Frame) -> str:
        """Return why no frame follows FRAME, if one should."""
        return self._cut_short if frame is self._frames[-1] else ""

    def below_handlers(self) -> list[Frame]:
        """Return the frames without those of signal handlers."""
        frames = list(self)
        handlers = [n for n, f in enumerate(frames) if f.type == gdb.SIGTRAMP_FRAME]
        return frames[handlers[-1] + 1 :] if handlers else frames

    def _unwind_one(self) -> bool:
        if self._is_complete:
            return False
        self._is_complete = True
        if len(self._frames) == MAX_FRAMES:
            self._cut_short = f"more than {MAX_FRAMES} frames"
            return False
        try:
            debugger.switch_to(self.thread)
            newer = self._frames[-1].gdb_frame if self._frames else None
            frame = caught.newest_frame() if newer is None else newer.older()
            if frame is None:
                self._note_end(newer)
                return False
            self._frames.append(self._describe(frame))
        except gdb.error as error:
            self._cut_short = str(error)
            return False
        site = self._frames[-1].site
        self._is_complete = site.symbol in ("main", "MAIN__") and not (
            site.is_outlined or site.is_inlined
        )
        return True

    def _note_end(self, oldest: gdb.Frame) -> None:
        reason = oldest.unwind_stop_reason()
        if reason not in (gdb.FRAME_UNWIND_NO_REASON, gdb.FRAME_UNWIND_OUTERMOST):
            self._cut_short = gdb.frame_stop_reason_string(reason)

    def _describe(self, frame: gdb.Frame) -> Frame:
        newer = self._frames[-1] if self._frames else None
        if newer is not None and newer.type == gdb.INLINE_FRAME:
            self._inline_depth += 1
            sp = newer.sp
        else:
            # A return address may belong to the next line, or the next function.
            has_called = newer is not None and newer.type != gdb.SIGTRAMP_FRAME
            self._address, self._inline_depth = max(0, frame.pc() - has_called), 0
            sp = 0
            if not (has_called and is_runtime_code(self._address)):
                sp = debugger.as_address(frame.read_register("sp")) + _cfa_offset()
        kind = frame.type()
        key = self._address, self._inline_depth, kind
        site = _known_sites().get(key)
        if site is None:
            inlined = debugger.text(frame.name) if kind == gdb.INLINE_FRAME else ""
            site = Site(self._address, inlined)
            place = frame.find_sal()
            if place.symtab is not None:
                site.at(debugger.attribute(place.symtab, "filename"), place.line)
            # After "step", gdb may hide inlined frames where the thread stands.
            if site.is_runtime or site.is_system or self._address != frame.pc():
                _known_sites()[key] = site
        return Frame(site, frame, sp)


@debugger.cached
def _cfa_offset() -> int:
    name = debugger.architecture()
    return next((n for start, n in _CFA_OFFSETS.items() if name.startswith(start)), 0)

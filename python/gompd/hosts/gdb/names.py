# Source names for locks and other data, from whichever scope has one.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence

import gdb
from gompd.hosts.gdb import debugger, symbols
from gompd.hosts.gdb.variables import Scope
from gompd.hosts.spelling import source_name
from gompd.model import stitch
from gompd.model.code import Frame
from gompd.model.process import Process
from gompd.model.rows import Thread

# The threads and frames that are searched for one name.
_MAX_THREADS = 3
_MAX_FRAMES = 48


def _variables(
    block: gdb.Block, frame: gdb.Frame | None
) -> Iterator[tuple[str, gdb.Value]]:
    for symbol in block:
        if symbol.is_variable or symbol.is_argument:
            with contextlib.suppress(*debugger.UNREADABLE):
                name = debugger.attribute(symbol, "print_name")
                # The compiler's own, such as .omp_data_i, have a dot.
                if "." not in name:
                    yield name, symbol.value(frame) if frame else symbol.value()


def _locals(frame: gdb.Frame) -> Iterator[tuple[str, gdb.Value]]:
    block = frame.block()
    while block is not None and not block.is_static:
        yield from _variables(block, frame)
        block = None if block.function is not None else block.superblock


def _globals(frame: gdb.Frame) -> Iterator[tuple[str, gdb.Value]]:
    for block in (frame.block().static_block, frame.block().global_block):
        yield from _variables(block, None)


def _is_fortran(file: str) -> bool:
    return file.lower().rpartition(".")[2].startswith("f")


def _static_name(address: int, is_lock: bool) -> str | None:
    """Name ADDRESS by the debug information of the variable that holds it."""
    symbol = symbols.symbol_at(address)
    if symbol is None:
        return None
    name = source_name(symbol[0])
    for found in (*gdb.lookup_static_symbols(name), gdb.lookup_global_symbol(name)):
        if found is not None and found.is_variable and not found.needs_frame:
            is_fortran = _is_fortran(debugger.attribute(found.symtab, "filename"))
            scope = Scope([(name, found.value())], is_fortran)
            path = scope.name_in(scope.variables, address, is_lock)
            if path is not None:
                return path
    return None


class Names:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._scopes: dict[object, Scope] = {}
        self._frames: dict[Thread, list[tuple[gdb.InferiorThread, Frame]]] = {}

    def _frames_to_main(self, thread: Thread) -> list[tuple[gdb.InferiorThread, Frame]]:
        if thread not in self._frames:
            frames = [
                (segment.thread.native.handle, frame)
                for segment in stitch.stitched(self._process, thread)
                if segment.thread is not None and segment.thread.native is not None
                for frame in segment.frames
                if frame.handle is not None and frame.site.is_own and frame.site.file
            ]
            del frames[_MAX_FRAMES // 2 : -_MAX_FRAMES // 2]
            self._frames[thread] = frames[::-1]
        return self._frames[thread]

    def scopes(self, threads: Sequence[Thread]) -> Iterator[Scope]:
        """Yield what THREADS can see, each scope with its thread selected.

        The widest come first: a name there means the same to every thread.
        """
        frames = [each for thread in threads for each in self._frames_to_main(thread)]
        seen = set()
        for is_file in (True, False):
            for thread, frame in frames:
                key = frame.site.file if is_file else frame
                if key in seen:
                    continue
                seen.add(key)
                if not is_file or key not in self._scopes:
                    debugger.switch_to(thread)
                if key not in self._scopes:
                    found = (_globals if is_file else _locals)(frame.handle)
                    is_fortran = _is_fortran(frame.site.file)
                    self._scopes[key] = Scope(debugger.guarded(found), is_fortran)
                yield self._scopes[key]

    def of_address(
        self, address: int, threads: Sequence[Thread], is_lock: bool = False
    ) -> str | None:
        """Name ADDRESS, which THREADS are likely to know."""
        is_lock = is_lock or any(thread.futex == address for thread in threads)
        searches: list[Callable[[Scope], str | None]] = [
            lambda scope: scope.name_in(scope.variables, address, is_lock),
            lambda scope: scope.name_in(scope.reached(), address, is_lock),
            lambda scope: scope.name_of_handle(address),
        ]
        with contextlib.suppress(*debugger.UNREADABLE):
            name = _static_name(address, is_lock)
            if name is not None:
                return name
        for search in searches if is_lock else searches[:1]:
            for scope in self.scopes(threads[:_MAX_THREADS]):
                name = search(scope)
                if name is not None:
                    return name
        return None

# Plain "backtrace" with the runtime's frames folded and outlined functions named.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator

from gdb.FrameDecorator import FrameDecorator

import gdb
from gompd import CannotLook, words
from gompd.target import debugger, frames, process, symbols, tailcalls
from gompd.views import backtrace


class _Renamed(FrameDecorator):
    def __init__(self, base: FrameDecorator, name: str) -> None:
        super().__init__(base)
        self._name = words.printable(name)

    def function(self) -> str:
        return self._name

    def frame_args(self) -> None:
        return None


def _address(decorated: FrameDecorator) -> int:
    frame = decorated.inferior_frame()
    newer = frame.newer()
    while newer is not None and newer.type() == gdb.INLINE_FRAME:
        newer = newer.newer()
    return int(frame.pc() - (newer is not None and newer.type() != gdb.SIGTRAMP_FRAME))


@debugger.cached
def _constructs() -> dict[int, str]:
    """Return the construct of each outlined function that has been seen."""
    return {}


def _construct(function: int) -> str:
    if function not in _constructs():
        with contextlib.suppress(CannotLook, gdb.error):
            _constructs().update(process.constructs_on_stacks())
    return _constructs().setdefault(function, "OpenMP construct")


def _labelled(decorated: FrameDecorator) -> FrameDecorator:
    address = _address(decorated)
    symbol = symbols.symbol_at(address)
    if symbol is None or not symbols.is_outlined(symbol[0]):
        return decorated
    if decorated.inferior_frame().type() == gdb.INLINE_FRAME:
        return decorated
    block = symbols.function_block(address)
    function = tailcalls.entry_of(address) or (block.start if block else address)
    site = frames.Site(address)
    return _Renamed(decorated, backtrace.label(site, _construct(function), function))


def fold(stack: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
    runs = itertools.groupby(stack, lambda each: frames.is_runtime_code(_address(each)))
    for is_runtime, run in runs:
        if is_runtime:
            *_, entry = run
            name = symbols.function_name(_address(entry))
            yield _Renamed(entry, f"{name} [OpenMP runtime]".strip())
        else:
            yield from map(_labelled, run)

# The line that tells of a stop in a region or a task, in place of gdb's.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

# gdb names the outlined function there, and no frame filter is asked.  So a breakpoint
# is made silent for the one hit, and for other stops gdb is left only the source line.
# This module loads with every gdb.
import _signal
import contextlib
from collections.abc import Callable, Iterator

import gdb
from gompd import CannotLook, collector
from gompd.commands import base, hooks

# How often each of the user's breakpoints had been hit, when last seen.
_hits: dict[int, int] = {}
# Those that are silent for this stop.
_silenced: list[gdb.Breakpoint] = []
# Those at which the program last stopped by itself.
_last: list[gdb.Breakpoint] = []
# Whether one has been hit that the user has made silent.
_is_quiet = False
# While gdb prints a stop: the user's "print frame-info".
_frame_info: list[str] = []
# The thread and the function of the previous stop.
_previous: tuple[gdb.InferiorThread, str] | None = None
# During a command of ours that may run on: what there is to tell if it does not.
_held: list[Callable[[], None]] | None = None


def _function() -> str:
    """Name the selected thread's newest, without the rest of the package."""
    with contextlib.suppress(gdb.error, UnicodeError):
        return str(gdb.newest_frame().name())
    return ""


def _is_outlined(function: str) -> bool:
    return "._omp_fn." in function or "._omp_cpyfn." in function


def last_breakpoints() -> list[gdb.Breakpoint]:
    return [point for point in _last if point.is_valid() and point.enabled]


@contextlib.contextmanager
def held_back() -> Iterator[list[Callable[[], None]]]:
    """Tell of no stop meanwhile.  Give the list of what would have been done."""
    global _held
    _held = []
    try:
        yield _held
    finally:
        _held = None


def _do_or_hold(action: Callable[[], None]) -> None:
    if _held is None:
        action()
    else:
        _held.append(action)


def _give_voice() -> None:
    while _silenced:
        if (point := _silenced.pop()).is_valid():
            point.silent = False


def _on_change(point: gdb.Breakpoint) -> None:
    """gdb counts a hit just before it looks whether the breakpoint is silent."""
    global _previous, _is_quiet
    if not point.visible or point.hit_count == _hits.get(point.number, 0):
        return
    _hits[point.number] = point.hit_count
    if point in _silenced:
        # That hit was one to be ignored.
        _give_voice()
    commands = point.commands or ""
    if not point.hit_count or point.ignore_count or commands.startswith("printf"):
        return
    if point.silent or commands.startswith("silent"):
        _is_quiet = True
    elif point.location is None:
        # At a watchpoint, gdb names the function even if that is the same.
        _previous = None
    elif _is_outlined(_function()):
        _silenced.append(point)
        point.silent = True


def _tell(event: str = "") -> None:
    """With EVENT, gdb says nothing of this stop, so tell all that it would."""
    with collector.paused():
        from gompd.commands import stop_line

    gdb.write("\n" * bool(event))
    try:
        base.write(stop_line.lines(event, with_source=bool(event)))
    except (CannotLook, gdb.error):
        gdb.write(event + gdb.execute("frame", to_string=True))
    if event:
        gdb.execute("display")


def before_stop() -> None:
    """This is gdb's hook-stop, which runs before it prints."""
    global _previous
    now = gdb.selected_thread(), _function()
    is_elsewhere, _previous = now != _previous, now
    if _silenced or _is_quiet or _frame_info or not _is_outlined(now[1]):
        return
    _frame_info.append(gdb.parameter("print frame-info"))
    gdb.execute("set print frame-info source-line")
    if is_elsewhere or hooks.stop_signal() != _signal.SIGTRAP:
        _do_or_hold(_tell)


def _on_stop(event: gdb.StopEvent) -> None:
    global _is_quiet
    while _frame_info:
        gdb.execute(f"set print frame-info {_frame_info.pop()}")
    hit = [x for x in getattr(event, "breakpoints", ()) if x.is_valid() and x.visible]
    kinds = "Breakpoint", "Temporary breakpoint"
    events = [f"hit {kinds[x.temporary]} {x.number}, " for x in _silenced if x in hit]
    _is_quiet = False
    _give_voice()

    def tell() -> None:
        _last[:] = hit
        if events:
            _tell(events[0])

    _do_or_hold(tell)


def register() -> None:
    gdb.events.stop.connect(_on_stop)
    if not hooks.has_front_end():
        gdb.events.breakpoint_modified.connect(_on_change)
        gdb.events.exited.connect(lambda _: _hits.clear())
        hooks.define("hook-stop", __name__, "before_stop")

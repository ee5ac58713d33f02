# Stopping at the runtime's ompd_bp_* points: catchpoints and "omp step".
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import itertools

import gdb
from gompd import CannotLook, words
from gompd.target import debugger, process, queries, runtimes, symbols, tailcalls
from gompd.target.frames import Stack
from gompd.views import cursor, phrases

_EXPLICIT = "$_omp_in_explicit_task()"
_REGIONS = ("parallel", "target")
_PARALLEL_BEGIN = "ompd_bp_parallel_begin"
_TASK_BEGIN = "ompd_bp_task_begin"
_NEEDS_DEBUG = (
    "needs OMP_DEBUG=enabled in the program's environment; "
    'type "set environment OMP_DEBUG enabled" and run it again.'
)

# The event and the edge of each catchpoint, by breakpoint number.
_catchpoints: dict[int, tuple[str, str]] = {}


def _require_debug(command: str) -> None:
    with queries.selected_thread() as query:
        # The runtime says where its library is once it has read its settings.
        locations = symbols.address_of("ompd_dll_locations")
        has_started = locations is not None and debugger.read_word(locations) != 0
        is_enabled = query.number("debug-var") if has_started else _will_be_enabled()
    if not is_enabled:
        raise CannotLook(f'"{command}" {_NEEDS_DEBUG}')


def _will_be_enabled() -> bool:
    setting = debugger.run("show environment OMP_DEBUG").partition("=")[2]
    return setting.strip().lower() == "enabled"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def holds(conditions: list[str]) -> bool:
    """Evaluate CONDITIONS in the newest frame of the program's own code."""
    with debugger.keeping_selection():
        for frame in Stack(gdb.selected_thread()):
            if frame.site.is_own and frame.gdb_frame is not None:
                frame.gdb_frame.select()
                break
        return all(bool(gdb.parse_and_eval(condition)) for condition in conditions)


def catch(event: str, edge: str, condition: str | None) -> list[str]:
    """Set a catchpoint; return what to print."""
    warning = []
    debugger.check_caches()
    if gdb.selected_inferior().threads() and runtimes.loaded():
        _require_debug("catch omp")
    elif not _will_be_enabled():
        warning = [f"Warning: this catchpoint {_NEEDS_DEBUG.replace(' again', '')}"]
    # The runtime passes the task points for implicit tasks too.
    conditions = [_EXPLICIT] if event == "task" else []
    if condition:
        conditions = [f"$_omp_if({', '.join(map(_quoted, [*conditions, condition]))})"]
    # gdb has no catchpoints for Python to make, so this is a breakpoint.  A pending
    # one would be disabled if it got its condition afterwards.
    where = " if ".join([f"-qualified ompd_bp_{event}_{edge}", *conditions])
    debugger.run(f"with breakpoint pending on -- break {where}")
    point = max(gdb.breakpoints(), key=lambda each: each.number)
    point.silent = True
    _catchpoints[point.number] = event, edge
    return [f"Catchpoint {point.number} (OpenMP {event} {edge})", *warning]


def _subject(event: str, seen: process.Process) -> str:
    thread = seen.selected
    if event == "thread":
        return phrases.who([thread])
    if event == "task" and thread.task is not None:
        return f"{phrases.task(thread.task)}, on {phrases.who([thread])}"
    started = [r for r in seen.regions if r.thread is thread and r.kind == event]
    return (
        f"{phrases.region(started[-1])}, on Thread {thread.number}" if started else ""
    )


def _announce(stop: gdb.StopEvent) -> None:
    for point in getattr(stop, "breakpoints", ()):
        if point.is_valid() and point.number in _catchpoints:
            event, edge = _catchpoints[point.number]
            lines = [f"Catchpoint {point.number} (OpenMP {event} {edge})"]
            with contextlib.suppress(CannotLook, gdb.error):
                with process.examine(process.STACKS) as seen:
                    lines[0] += f", {_subject(event, seen)}".rstrip(", ")
                lines += cursor.select_own_frame() if event in _REGIONS else []
            gdb.write(words.as_text(["", *lines]))


gdb.events.stop.connect(_announce)


def _is_at(name: str) -> bool:
    here = symbols.symbol_at(gdb.newest_frame().pc())
    return here is not None and here[0] == name


class _TeamStarts(gdb.Breakpoint):
    """Notes that the selected thread starts a team, and never stops."""

    def __init__(self) -> None:
        super().__init__(_PARALLEL_BEGIN, internal=True)
        self.owner = gdb.selected_thread()
        self.has_started = _is_at(_PARALLEL_BEGIN)

    def stop(self) -> bool:
        self.has_started |= gdb.selected_thread() is self.owner
        return False


class _TaskBegins(gdb.Breakpoint):
    """Stops where TEAM's owner begins a region, or any thread an explicit task."""

    def __init__(self, team: _TeamStarts) -> None:
        super().__init__(_TASK_BEGIN, internal=True)
        self._team = team
        self.silent = True
        self.body: int | None = None

    def stop(self) -> bool:
        is_ours = gdb.selected_thread() is self._team.owner
        # A worker can be at a task before the primary thread is in the region.
        if self._team.has_started and not is_ours:
            return False
        with queries.selected_thread() as query:
            if self.body is None and (is_ours or query.number("explicit-task-var")):
                self.body = query.task_function()
                return self.body is not None
        return False


def _first_statement(function: int) -> int:
    """Return how far FUNCTION surely runs before the first line of its body."""
    block = symbols.function_block(function)
    if block is None:
        return function
    later = [branch.address for branch in tailcalls.branches(function)]
    end = min(
        (address for address in later if address >= function), default=block.end - 1
    )
    entries = sorted(
        (entry for entry in symbols.line_entries(block.function.symtab) if entry.line),
        key=lambda entry: entry.pc,
    )
    inside = [entry for entry in entries if function <= entry.pc <= end]
    body = list(itertools.dropwhile(lambda e: e.line == inside[0].line, inside))
    return int((body or inside[1:2] or inside)[0].pc) if inside else function


def _continue_to(point: gdb.Breakpoint) -> bool:
    """Resume the program, and tell whether it stopped at POINT."""
    try:
        gdb.execute("continue")
        return bool(point.hit_count)
    finally:
        point.delete()


def _next_body() -> int | None:
    """Run until a task is about to begin, and return its function."""
    if _is_at(_TASK_BEGIN):
        with queries.selected_thread() as query:
            return query.task_function()
    team = _TeamStarts()
    try:
        begins = _TaskBegins(team)
        return begins.body if _continue_to(begins) else None
    finally:
        team.delete()


def step() -> list[str]:
    """Run into the next region or task; return what to print."""
    _require_debug("omp step")
    function = _next_body()
    if function is None:
        return []
    body = gdb.Breakpoint(f"*{_first_statement(function):#x}", internal=True)
    body.thread, body.silent = gdb.selected_thread().global_num, True
    if not _continue_to(body):
        return []
    with process.examine(process.STACKS) as seen:
        thread = seen.selected
    task = thread.task
    what = phrases.construct(task.construct, task.function) if task else "task"
    return [f"{phrases.who([thread])} enters the {what}", *cursor.source_line()]

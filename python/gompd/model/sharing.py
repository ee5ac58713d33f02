# Which variables of a thread's frames its team shares, and where their values are.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

# GCC gives each thread a copy of a shared scalar that the region only reads, so the
# debug information cannot tell that from firstprivate.  The directive can.  A shared
# scalar that the region writes may live among its captured data until it ends, and
# the original is then out of date.

from __future__ import annotations

import functools
from collections import namedtuple

from gompd.model import stack_need, stitch
from gompd.model.code import Frame, Site, below_handlers, is_system_header
from gompd.model.positions import oldest_exit
from gompd.model.process import Process
from gompd.model.rows import Task, Thread
from gompd.model.variables import NOT_STORED, OPTIMIZED_OUT, Scope, Variable
from gompd.source import Clauses, Source, is_fortran

SHARED, PRIVATE, UNKNOWN = "shared", "private", "unknown"
_RED_ZONE = 128

# VARIABLE, with the best value that there is, and its SHARING.  REMARK is "", or
# "stale", "original", "unused", "thread-local" or "points-to-shared".
Seen = namedtuple("Seen", "variable sharing remark", defaults=("",))


def _holds(variable: Variable, address: int) -> bool:
    is_inside = 0 <= address - variable.address < max(variable.size, 1)
    return bool(address) and is_inside


def _with_value(variable: Variable, of: Variable) -> Variable:
    return variable._replace(text=of.text, missing=of.missing, target=of.target)


class View:
    """FRAME of SEGMENT, with its variables."""

    def __init__(self, process: Process, segment: stitch.Segment, frame: Frame) -> None:
        assert segment.thread is not None and segment.thread.native is not None
        self.frame, self.thread, self.task = frame, segment.thread, segment.task
        self._process, self._native = process, segment.thread.native
        self._frames = segment.frames
        # Optimised code may be put down to a line of what was inlined into it.
        self.line = 0 if is_system_header(frame.site.file) else frame.site.line

    @functools.cached_property
    def scope(self) -> Scope:
        scope = self._process.variables(self._native, self.frame) or Scope([], "", None)
        junk = stack_need.junk(self._process, self.thread, self.frame)
        variables = [
            each._replace(text=None, missing=NOT_STORED, address=0, target=0)
            if each.address and each.kind != "static" and each.address in junk
            else each
            for each in scope.variables
        ]
        return scope._replace(variables=variables)

    @functools.cached_property
    def source(self) -> Source:
        module = self.frame.site.module
        return Source(self.scope.source, module.path if module else "")

    def is_declared_after(self, variable: Variable, line: int) -> bool:
        # Fortran declares first, and often in another file.
        is_local = variable.kind in ("local", "inner")
        return (
            is_local and 0 < line < variable.line and not is_fortran(self.scope.source)
        )

    def visible(self) -> list[Variable]:
        """Return the variables that are declared by now, and that no other hides."""
        found: dict[str, Variable] = {}
        for each in self.scope.variables:
            if not self.is_declared_after(each, self.line):
                found.setdefault(each.name, each)
        return list(found.values())

    def names_on_line(self) -> list[str]:
        """Return none if the source is not known."""
        return self.source.names_on(self.line)

    def namesake(self, variable: Variable) -> Variable | None:
        """Return what stands here for the declaration of VARIABLE."""
        each: Variable
        for each in self.scope.variables:
            lines = {each.line, variable.line} - {0}
            if each.name == variable.name and len(lines) < 2:
                return each
        return None

    def is_on_own_stack(self, address: int) -> bool:
        """Tell whether ADDRESS is in a frame of this task."""
        # A signal handler may have a stack of its own, anywhere.
        older = below_handlers(self._frames)
        lowest = min((frame.sp for frame in older if frame.sp), default=self.frame.sp)
        end = self.task.exit_frame if self.task else 0
        return lowest - _RED_ZONE <= address < end


def _view(process: Process, segment: stitch.Segment, frame: Frame) -> View | None:
    is_there = segment.thread and segment.thread.native and frame.handle is not None
    return View(process, segment, frame) if is_there and frame.site.line else None


def _body(process: Process, segment: stitch.Segment) -> View | None:
    """Return the frame of the outlined function that SEGMENT runs."""
    frames = (f for f in reversed(segment.frames) if f.site.is_outlined)
    return next((_view(process, segment, frame) for frame in frames), None)


def _newest(process: Process, segment: stitch.Segment) -> View | None:
    """An end begins at its signal or its call of exit, whatever has run since."""
    frames = below_handlers(segment.frames)
    native = segment.thread.native if segment.thread else None
    if native is not None and native.crash is None:
        frames = frames[oldest_exit(frame.site for frame in frames) or 0 :]
    frames = [*frames, *segment.frames]
    views = (_view(process, segment, frame) for frame in frames if frame.site.is_own)
    return next(filter(None, views), None)


class Sharing:
    """The variables that THREAD can see, each for the team that it works in.

    NEWEST is its newest frame in the program's own code that has debug information,
    BODY that of its region or task, and STARTER the one that started its region.
    With TASK, which is on its stack, any newer task is left out.
    """

    def __init__(
        self, process: Process, thread: Thread, task: Task | None = None
    ) -> None:
        self._process, self._team = process, task.team if task else thread.team
        segments = (
            stitch.from_task(process, task)
            if task
            else stitch.stitched(process, thread)
        )
        self.newest, self.body = _newest(process, segments[0]), None
        self.starter = self._region_body = None
        if self._team is None:
            return
        self.body = _body(process, segments[0])
        if self.body and self.newest and self.body.frame is self.newest.frame:
            self.body = self.newest
        for segment in segments:
            if segment.task is self._team.encountering_task:
                starter = _newest(process, segment)
                is_direct = starter and starter.frame is segment.frames[0]
                self.starter = starter if is_direct else None
            elif segment.task in self._team.members:
                is_first = segment is segments[0]
                self._region_body = self.body if is_first else _body(process, segment)

    @functools.cached_property
    def _region_clauses(self) -> Clauses | None:
        if self._team is None or not self._team.function:
            return None
        return self._clauses(self._team.origin)

    def _clauses(self, directive: Site) -> Clauses | None:
        for view in filter(None, (self.body, self._region_body, self.starter)):
            if view.frame.site.file == directive.file:
                return view.source.clauses(directive.line)
        return None

    def _original(self, body: View, variable: Variable) -> Variable | None:
        starter = self.starter
        origin = body.task.origin if body.task else body.frame.site
        is_parent = starter and starter.frame.site.file == origin.file
        return starter.namesake(variable) if starter and is_parent else None

    def _by_region_clauses(self, name: str) -> str:
        clauses = self._region_clauses
        if clauses is None:
            return UNKNOWN
        is_private = name in clauses.private or (
            name not in clauses.shared and "private" in clauses.default
        )
        return PRIVATE if is_private else SHARED

    def _of_region(self, body: View, variable: Variable) -> str:
        """Return the sharing of VARIABLE, which the region's BODY has from outside."""
        original, address = self._original(body, variable), variable.address
        is_copy = body.is_on_own_stack(address)
        if (told := self._by_region_clauses(variable.name)) == PRIVATE:
            return PRIVATE
        if address and not is_copy and body.task and body.task.exit_frame:
            if variable.is_scalar or (original and original.address == address):
                return SHARED
            if original and original.address:
                return PRIVATE
        if is_copy and (variable.is_reference or not variable.is_scalar):
            return PRIVATE
        if told == SHARED and body.scope.captured is None and body.task:
            # Fortran makes the index of any loop private.
            start = body.task.origin.line
            if variable.name in body.source.loop_indices(start, body.line):
                return PRIVATE
            if variable.name in body.source.loop_indices(start):
                return UNKNOWN
        return told

    def _of_task(self, body: View, task: Task, variable: Variable) -> str:
        """Likewise for an explicit TASK, which shares only what its team shares."""
        original = self._original(body, variable)
        if original and original.address == variable.address != 0:
            return SHARED
        clauses = self._clauses(task.origin)
        if clauses is None:
            return UNKNOWN
        if variable.name in clauses.private or variable.name in clauses.shared:
            return PRIVATE if variable.name in clauses.private else SHARED
        if clauses.default:
            return SHARED if clauses.default == "shared" else PRIVATE
        if original:
            return str(self._in_starter(original).sharing)
        # An argument by reference is firstprivate too.
        return PRIVATE if self.starter else UNKNOWN

    def _sharing_in(self, body: View, variable: Variable) -> str:
        assert body.task is not None
        captured = body.scope.captured
        if (
            variable.kind == "inner"
            or body.is_declared_after(variable, body.task.origin.line)
            or (captured is not None and variable.name not in captured)
        ):
            return PRIVATE
        if body.task.is_explicit:
            return self._of_task(body, body.task, variable)
        return self._of_region(body, variable)

    def _in_body(self, body: View, variable: Variable) -> Seen:
        sharing = self._sharing_in(body, variable)
        original = self._original(body, variable) if sharing == SHARED else None
        # Only the original of an array has its bounds for sure.
        if original is None or (variable.is_scalar and variable.text is not None):
            return Seen(variable, sharing)
        if body is not self._region_body and original.address != variable.address:
            # A task may share a copy that its creator has.
            seen = self._in_starter(original)
            return seen if seen.sharing == SHARED else Seen(variable, sharing)
        if original.text is None:
            return Seen(variable, sharing)
        return Seen(original._replace(kind="local"), sharing, self._age_of(original))

    @staticmethod
    def _age_of(original: Variable) -> str:
        is_passed_by_value = original.is_scalar and not original.is_reference
        return "stale" if is_passed_by_value and original.text is not None else ""

    @staticmethod
    def _may_be_index(body: View, name: str) -> bool:
        """Optimised code may keep no trace of a loop's index, which is private."""
        start = body.task.origin.line if body.task else 0
        return name in (
            *body.source.loop_indices(start),
            *body.source.names_on(start + 1),
        )

    def _in_starter(self, original: Variable) -> Seen:
        body = self._region_body
        used = body.namesake(original) if body else None
        if body is None:
            sharing = self._by_region_clauses(original.name)
            return Seen(original, sharing, self._age_of(original))
        if used is None and self._may_be_index(body, original.name):
            return Seen(original, UNKNOWN)
        if used is None:
            return Seen(original, SHARED, "unused")
        sharing = self._sharing_in(body, used)
        if sharing == PRIVATE:
            return Seen(original, sharing, "original")
        if sharing == SHARED and used.is_scalar and used.text is not None:
            return Seen(_with_value(original, used), sharing)
        is_copied = body.is_on_own_stack(used.address)
        return Seen(original, sharing, "" if is_copied else self._age_of(original))

    @functools.cached_property
    def _of_construct(self) -> list[Seen]:
        views = filter(None, (self.body, self.starter))
        return [self._plainly(view, each) for view in views for each in view.visible()]

    def _of_memory(self, view: View, address: int) -> str:
        """Return the sharing of whatever lies at ADDRESS."""
        if self._team is None or view.is_on_own_stack(address):
            return PRIVATE
        for variable, sharing, remark in self._of_construct:
            if _holds(variable, address):
                return SHARED if remark == "original" else str(sharing)
            if sharing == SHARED and variable.target == address != 0:
                return SHARED
        return SHARED if address and self._process.symbol_at(address) else UNKNOWN

    def _of_static(self, view: View, variable: Variable) -> Seen:
        """Where a private copy has left no trace, its name leads to the original."""
        task = view.task if view is self.body else None
        clauses = self._clauses(task.origin) if task else None
        if clauses and variable.name in clauses.private:
            lost = {"text": None, "missing": OPTIMIZED_OUT, "address": 0, "target": 0}
            return Seen(variable._replace(kind="local", **lost), PRIVATE)
        return Seen(variable, SHARED)

    def _plainly(self, view: View, variable: Variable) -> Seen:
        if variable.kind == "thread-local":
            return Seen(variable, PRIVATE, variable.kind)
        if view is self.starter and self._by_region_clauses(variable.name) == PRIVATE:
            return Seen(variable, PRIVATE, "original")
        if variable.kind == "static":
            return self._of_static(view, variable)
        if view is self.starter:
            return self._in_starter(variable)
        if view in (self.body, self._region_body):
            return self._in_body(view, variable)
        if variable.is_reference:
            return Seen(variable, self._of_memory(view, variable.address))
        return Seen(variable, PRIVATE)

    def of_name(self, name: str) -> str:
        """Return the sharing of the variable NAME of BODY."""
        variables = self.body.scope.variables if self.body else []
        variable = next((each for each in variables if each.name == name), None)
        if self.body is None or variable is None:
            return UNKNOWN
        return str(self._plainly(self.body, variable).sharing)

    def of(self, view: View) -> list[Seen]:
        """Return the variables of VIEW, which is one of ours."""
        # A host that asks gdb must hear of every frame before it has any answer.
        if self._region_body and not self._region_body.scope.source:
            self._region_body = None
        found = []
        for variable in view.visible():
            seen = self._plainly(view, variable)
            target = seen.variable.target
            is_plain = seen.sharing == PRIVATE and not seen.remark
            if is_plain and target and self._of_memory(view, target) == SHARED:
                seen = seen._replace(remark="points-to-shared")
            found.append(seen)
        return found

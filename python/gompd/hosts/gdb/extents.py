# Naming a range of memory as a map clause would: "grid.cells[8:16]".
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import bisect
import contextlib
import itertools
from collections import namedtuple
from collections.abc import Iterator, Sequence

import gdb
from gompd.hosts.gdb import debugger, variables
from gompd.hosts.gdb.debugger import guarded
from gompd.hosts.gdb.names import Names
from gompd.model.rows import Thread

# NAME stands for the SIZE bytes at START, which are elements of STEP bytes, or a
# single object if STEP is 0.  A pointer has no SIZE of its own: it is a BOUND,
# which may be 0 for unknown.  The first element has the index LOW.
Extent = namedtuple("Extent", "start size bound step low name is_fortran")

_MAX_THREADS = 8
_MAX_DEPTH = 4
_MAX_EXTENTS = 20000
# So many extents that start before a range are tried for holding it.
_MAX_TRIES = 256


def _of_object(
    name: str, value: gdb.Value, is_fortran: bool, depth: int
) -> Iterator[Extent]:
    if value.type.code in variables.REFERENCES:
        value = value.referenced_value()
    plain = value.type.strip_typedefs()
    if value.address is not None:
        start, step, low = debugger.as_address(value.address), 0, 0
        if plain.code == gdb.TYPE_CODE_ARRAY:
            step, low = plain.target().sizeof, plain.range()[0]
        yield Extent(start, plain.sizeof, plain.sizeof, step, low, name, is_fortran)
    if depth == _MAX_DEPTH:
        return
    if (plain.name or "").startswith("std::vector<"):
        first, end = (value["_M_impl"][end] for end in ("_M_start", "_M_finish"))
        step = first.dereference().type.sizeof
        start = debugger.as_address(first)
        yield Extent(start, None, step * int(end - first), step, 0, name, False)
    elif plain.code == gdb.TYPE_CODE_PTR and int(value):
        target, start = plain.target().strip_typedefs(), debugger.as_address(value)
        if is_fortran:
            yield from _of_object(name, value.dereference(), True, depth + 1)
            return
        bound = variables.allocated_size(start)
        yield Extent(start, None, bound, target.sizeof, 0, name, False)
        if target.code == gdb.TYPE_CODE_STRUCT:
            prefix = "" if name == "this" else f"{name}->"
            yield from _of_members(prefix, value.dereference(), False, depth)
    elif plain.code == gdb.TYPE_CODE_STRUCT:
        prefix = name + ("%" if is_fortran else ".")
        yield from _of_members(prefix, value, is_fortran, depth)


def _of_members(
    prefix: str, value: gdb.Value, is_fortran: bool, depth: int
) -> Iterator[Extent]:
    for field in value.type.strip_typedefs().fields():
        if hasattr(field, "bitpos") and not field.bitsize:
            with contextlib.suppress(*debugger.UNREADABLE):
                if field.is_base_class or field.name is None:
                    yield from _of_members(prefix, value[field], is_fortran, depth)
                else:
                    name = prefix + field.name
                    yield from _of_object(name, value[field], is_fortran, depth + 1)


def _spelling(extent: Extent, start: int, size: int) -> tuple[int, str] | None:
    """Name the range by EXTENT, with a rank that is lower for a surer name."""
    offset = start - extent.start
    if offset == 0 and size == extent.size:
        return 0, extent.name
    if offset + size > extent.bound and (offset or extent.bound):
        return None
    if not extent.step or offset % extent.step or size % extent.step:
        return (3, f"part of {extent.name}") if extent.size else None
    first, count = extent.low + offset // extent.step, size // extent.step
    rank = 1 if extent.size else 2
    if extent.is_fortran:
        return rank, f"{extent.name}({first}:{first + count - 1})"
    return rank, f"{extent.name}[{first}:{count}]"


class Extents:
    """The memory that the variables of THREADS stand for or point to."""

    def __init__(self, names: Names, threads: Sequence[Thread]) -> None:
        found = (
            extent
            for scope in names.scopes(threads[:_MAX_THREADS])
            for name, value in scope.values
            for extent in guarded(_of_object(name, value, scope.is_fortran, 0))
        )
        # Of those with one start, the widest scope's is met first going back.
        self._extents = list(itertools.islice(found, _MAX_EXTENTS))[::-1]
        self._extents.sort(key=lambda extent: extent.start)
        self._starts = [extent.start for extent in self._extents]

    def name(self, start: int, size: int) -> str | None:
        end = bisect.bisect_right(self._starts, start)
        near = reversed(self._extents[max(0, end - _MAX_TRIES) : end])
        names = list(filter(None, (_spelling(each, start, size) for each in near)))
        return min(names, key=lambda ranked: ranked[0])[1] if names else None

# $_omp_thread_num() and its like, for conditions.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import gdb
from gompd.commands import base

# Each stands for the OpenMP routine of the same name, or omp_get_ and the name.
_ICVS = {
    "thread_num": ("thread-num-var", "the thread's number in its team"),
    "num_threads": ("team-size-var", "the size of the thread's team"),
    "level": ("levels-var", "how many parallel regions enclose the thread"),
    "active_level": (
        "active-levels-var",
        "how many regions of more than one thread enclose the thread",
    ),
    "in_parallel": ("active-levels-var", "1 in a region of more than one thread"),
    "in_final": ("final-task-var", "1 in a final task"),
    "in_explicit_task": ("explicit-task-var", "1 in an explicit task"),
    "team_num": ("team-num-var", "the number of the thread's team in its league"),
}


class IcvFunction(gdb.Function):
    def __init__(self, name: str, icv: str, meaning: str) -> None:
        self.__doc__ = (
            f"Return {meaning}.\nUsage: $_omp_{name}()\n"
            "A thread in no team counts as serial code."
        )
        self._name, self._icv = name, icv
        super().__init__(f"_omp_{name}")

    def invoke(self, *arguments: gdb.Value) -> int:
        from gompd import CannotLook, cures
        from gompd.hosts.gdb import selection

        if arguments:
            raise gdb.GdbError(f"$_omp_{self._name} takes no arguments.")
        with base.plain_errors(), selection.selected_thread() as query:
            value = query.number(self._icv)
            if value is None and query.has_failed:
                raise CannotLook("the thread's OpenMP state is unreadable.")
            if value is None and (unpatched := selection.unpatched_runtime(query)):
                raise CannotLook(cures.for_unrecorded(unpatched, f"{self._icv} here"))
        if value is None:
            return int(self._name == "num_threads")
        return int(value > 0) if self._name.startswith("in_") else value


class If(gdb.Function):
    """Return 1 if all the strings are true in the program's newest own frame.
    Usage: $_omp_if("CONDITION", ...)
    "catch omp ... if" uses it to look past the runtime's frames."""

    def invoke(self, *conditions: gdb.Value) -> int:
        from gompd.commands import catchpoints

        with base.plain_errors():
            return int(
                catchpoints.holds([condition.string() for condition in conditions])
            )


def register() -> None:
    for name, (icv, meaning) in _ICVS.items():
        IcvFunction(name, icv, meaning)
    If.__doc__ = base.help_text(If.__doc__)
    If("_omp_if")

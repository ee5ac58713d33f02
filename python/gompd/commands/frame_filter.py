# The frame filter "omp", for plain "backtrace".
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from collections.abc import Iterable

import gdb

# gdb runs these around each backtrace that a person asks for.
_HOOKS = {
    f"{prefix}{hook}-{command}": is_before
    for prefix, command in (("", "backtrace"), ("info ", "stack"))
    for hook, is_before in (("hook", True), ("hookpost", False))
}


def _is_being_applied() -> bool:
    """Tell printing a stack from listing the filters, and from gdb's DAP."""
    import traceback

    callers = traceback.walk_stack(None)
    return any(frame.f_code.co_name == "execute_frame_filters" for frame, _ in callers)


class Filter:
    name = "omp"
    priority = 100

    def __init__(self) -> None:
        self._is_wanted = True
        self.is_for_person = False

    @property
    def enabled(self) -> bool:
        """Stay out of the way of MI, and of programs that have no libgomp.

        With any filter, MI's frames lack the "fullname" by which IDEs open files.
        """
        if not self._is_wanted or not gdb.selected_inferior().threads():
            return self._is_wanted
        is_for_person, self.is_for_person = self.is_for_person, False
        if _is_being_applied() and not is_for_person:
            return False

        from gompd.hosts.gdb import debugger, program

        debugger.check_caches()
        return bool(program.current().layouts() or program.current().unpatched)

    @enabled.setter
    def enabled(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted

    def filter(self, frames: Iterable[object]) -> Iterable[object]:
        from gompd.commands import folding

        return folding.fold(frames)


def register() -> None:
    gdb.frame_filters[Filter.name] = Filter()
    for hook, is_before in _HOOKS.items():
        setting = f"gdb.frame_filters[{Filter.name!a}].is_for_person = {is_before}"
        gdb.execute(f"define {hook}\npython {setting}\nend")

# The frame filter "omp", for plain "backtrace".
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from collections.abc import Iterable

import gdb


class Filter:
    name = "omp"
    priority = 100

    def __init__(self) -> None:
        self._is_wanted = True

    @property
    def enabled(self) -> bool:
        """Stay out of the way of programs that are not on our runtime."""
        if not self._is_wanted or not gdb.selected_inferior().threads():
            return self._is_wanted

        from gompd.target import debugger, symbols

        debugger.check_caches()
        return symbols.address_of("gompd_layout") is not None

    @enabled.setter
    def enabled(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted

    def filter(self, frames: Iterable[object]) -> Iterable[object]:
        from gompd.views import folding

        return folding.fold(frames)


def register() -> None:
    gdb.frame_filters[Filter.name] = Filter()

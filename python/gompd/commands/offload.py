# "info omp devices" and "info omp mappings".
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import gdb
from gompd.commands import base, info


class Devices(info.Listing):
    """List the devices, and the target regions that are under way.
    Usage: info omp devices [-all]
    Each device has its kind and state, and what it does for which thread.
    Regions that fell back to the host come last, with the reason.
    Like regions share a row.  With -all, each has its own.
    """

    name = "info omp devices"
    needs_all_tasks = True


class Mappings(info.Listing):
    """List the host's memory that is mapped to a device.
    Usage: info omp mappings [-all | EXPRESSION]
    "Count" is the reference count.  A long list is cut short, unless with -all.
    With EXPRESSION, say whether and where that is mapped.  A pointer stands for what
    it points to, and a number for an address; "*p@100" stands for 100 elements.
    """

    name = "info omp mappings"

    def run(self, argument: str) -> None:
        if not argument or argument.startswith("-"):
            super().run(argument)
            return

        from gompd.target import process
        from gompd.views import mappings

        start, size = mappings.denoted_by(gdb.parse_and_eval(argument))
        with process.examine(process.STACKS) as seen:
            lines = mappings.lines_for(seen, argument, start, size)
        base.write(lines)

    complete = info.Locks.complete


def register() -> None:
    Devices()
    Mappings()

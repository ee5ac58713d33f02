# Get the report on a process or a core file, from libdw or else from gdb.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib

from gompd.looks.child import Look
from gompd.looks.native_child import Native
from gompd.looks.subjects import Subject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gompd.report import Record


def start(subject: Subject, full: bool = True) -> Look:
    """FULL asks for the tables of threads, regions, tasks and locks too."""
    if subject.is_for_libdw:
        return Look(Native(subject, full))
    from gompd.looks.gdb_child import Gdb

    return Look(Gdb(subject, {"full": full}))


def at(subject: Subject, timeout: float, full: bool = True) -> Record:
    """Return the report on SUBJECT, and close that."""
    with contextlib.closing(subject), contextlib.closing(start(subject, full)) as look:
        # These load meanwhile.
        import json  # noqa: F401

        import gompd.report  # noqa: F401

        return look.result(timeout, timeout)

# Giving a process's threads their Python frames.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from collections.abc import Sequence

from gompd import interpreter, proc
from gompd.hosts.program import Program, Thread
from gompd.model.code import Site


def _is_still_python(program: Program) -> bool:
    """The process may have become another program since it was copied.

    py-spy would then start that with --version, to learn which Python it is.
    """
    mark = program.address_of(interpreter.MARK)
    return bool(mark and proc.start_of_mapping(program.pid, mark))


def _view(program: Program) -> interpreter.View:
    if program.is_live:
        if not _is_still_python(program):
            return interpreter.View([], "", False)
        # Without a copy, it is gdb that holds the process.
        return interpreter.view(program.pid, program.core is None)
    if program.core is not None:
        return interpreter.view(program.core.path, True)
    return interpreter.View([], "", False)


def describe(
    program: Program, threads: Sequence[Thread], view: interpreter.View | None
) -> interpreter.View:
    """Fill in THREADS from VIEW or from a new one, and return that."""
    view = view or _view(program)
    with_pthread = {thread.ids()[0]: thread for thread in threads}
    with_lwp = {lwp: t for t in threads for lwp in (t.ids()[1], t.lwp)}
    for pthread, lwp, holds_gil, frames in view.threads:
        # Python keeps the kernel's id that a thread had before a fork.
        thread = (pthread and with_pthread.get(pthread)) or with_lwp.get(lwp)
        if thread is not None:
            thread.holds_gil |= holds_gil
            sites = [Site(0, name, None).at(file, line) for name, file, line in frames]
            thread.python_frames = sites or thread.python_frames
    return view

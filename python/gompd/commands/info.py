# The "info omp" commands.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import importlib
from collections.abc import Iterable

import gdb
from gompd import CannotLook
from gompd.commands import base


class InfoOmp(base.Prefix):
    """Show the state of an OpenMP program."""


class Listing(base.Command):
    """Prints lines(process, show_all) of the view that has the command's name."""

    keywords: tuple[str, ...] = ("-all",)
    needs_all_tasks = False
    # In cuda-gdb, it begins with the device's threads.
    follows_focus = False

    def run(self, argument: str) -> None:
        from gompd.target import process
        from gompd.views import focus

        show_all = self.has_option(argument)
        view = importlib.import_module(f"gompd.views.{self.name.split()[-1]}")
        detail = process.TASKS if self.needs_all_tasks else process.STACKS
        in_focus = focus.lines() if self.follows_focus else []
        with process.examine(detail) as seen:
            notes = [f"Note: {note}" for note in seen.notes()]
            lines = in_focus + view.lines(seen, show_all) + notes
        base.write(lines)


class Threads(Listing):
    """List the threads, with their OpenMP numbers, states and waits.
    Usage: info omp threads [-all]
    "Thread" is gdb's number; "OpenMP" is the number in the team, and the team's size.
    Like threads share a row.  With -all, each has its own.
    """

    name = "info omp threads"
    follows_focus = True


class Regions(Listing):
    """Show the tree of parallel regions.
    Usage: info omp regions [-all]
    Each has the size that it asked for and got, its members and their places, and
    the loop whose iterations the runtime is handing out.
    Like regions share an entry.  With -all, each has its own.
    """

    name = "info omp regions"
    follows_focus = True


class Tasks(Listing):
    """Show the tree of tasks, with their states and dependences.
    Usage: info omp tasks [-all]
    A task is running, suspended under another, queued, blocked on a dependence, or
    detached and waiting for its event.
    Like tasks share a row.  With -all, each has its own.
    """

    name = "info omp tasks"
    follows_focus = True
    needs_all_tasks = True


class Locks(Listing):
    """List locks and criticals, with their owners and waiters.
    Usage: info omp locks [-all | EXPRESSION]
    The list has those that a thread waits for, and the held ones that the variables
    in scope lead to.  With EXPRESSION, a lock or its address, show that one.
    """

    name = "info omp locks"

    def run(self, argument: str) -> None:
        if not argument or argument.startswith("-"):
            super().run(argument)
            return

        from gompd.target import process, variables
        from gompd.views import locks, phrases

        address, kind = variables.lock_denoted_by(gdb.parse_and_eval(argument))
        with process.examine(process.STACKS) as seen:
            lock = locks.read_lock(seen, address, kind)
            if lock is None:
                raise CannotLook(f"cannot read a lock at {address:#x}.")
            narrator = phrases.Narrator(seen)
            narrator.names.of_lock(lock, argument)
            lines = locks.table(narrator, [lock])
        base.write(lines)

    def complete(self, text: str, word: str | None) -> list[str] | int:
        if text.startswith("-"):
            return super().complete(text, word)
        return int(gdb.COMPLETE_EXPRESSION)


class Icvs(base.Command):
    """Show OpenMP's internal control variables, as the selected thread sees them.
    Usage: info omp icvs [TEXT]
    With TEXT, show those that have it in their names.
    """

    name = "info omp icvs"

    def run(self, argument: str) -> None:
        from gompd.views import icvs

        base.write(icvs.lines(argument.lower()))

    def choices(self) -> Iterable[str]:
        from gompd.views import icvs

        try:
            return [icv["name"] for icv in icvs.records()]
        except (CannotLook, gdb.error):
            return ()


def register() -> None:
    InfoOmp("info omp", gdb.COMMAND_STATUS)
    for command in (Threads, Regions, Tasks, Locks, Icvs):
        command()

# The program and its descendants, as /proc shows them.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Iterator

from gompd.jobs import ranks
from gompd.jobs.peek import Peeker

# In /proc/PID/stat, counted from the field after the command's name.
_STATE, _THREADS, _START_TIME = 0, 17, 19


def _birth(pid: int) -> bytes | None:
    """Return what tells the live process PID from a later one with that id."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return None
    if not fields or (fields[_STATE] in b"ZX" and int(fields[_THREADS]) <= 1):
        return None
    return fields[_START_TIME]


class Member:
    """A process of the job, and what the watcher has done about it."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._birth = _birth(pid)
        self.peeker = Peeker(pid)
        self._rank: ranks.Rank | None = None
        self.has_report = False
        self.is_proven = False
        self.has_answered = False
        self.warnings: set[int] = set()
        # Peeks that were refused, and looks that proved nothing.
        self.refusals = 0
        self.false_alarms = 0
        self.next_look = 0.0

    @property
    def rank(self) -> ranks.Rank | None:
        # Between fork and exec, a rank still has its launcher's environment.
        self._rank = self._rank or ranks.of_process(self.pid)
        return self._rank

    def is_alive(self) -> bool:
        return self._birth is not None and _birth(self.pid) == self._birth

    def children(self) -> Iterator[int]:
        with contextlib.suppress(OSError):
            for lwp in os.listdir(f"/proc/{self.pid}/task"):
                path = f"/proc/{self.pid}/task/{lwp}/children"
                with contextlib.suppress(OSError), open(path, "rb", 0) as file:
                    yield from map(int, file.read().split())


class Family:
    """A process that has been seen stays a member when its parent ends."""

    def __init__(self, pid: int) -> None:
        self.program = Member(pid)
        self._members = {pid: self.program}

    def __contains__(self, pid: int) -> bool:
        return pid in self._members

    def member(self, pid: int) -> Member:
        if pid not in self._members:
            self._members[pid] = Member(pid)
        return self._members[pid]

    def refresh(self) -> None:
        members = [member for member in self._members.values() if member.is_alive()]
        self._members = {member.pid: member for member in members}
        for member in members:
            members += [
                self.member(pid) for pid in member.children() if pid not in self
            ]

    def on_runtime(self) -> list[Member]:
        return [each for each in self._members.values() if each.peeker.has_runtime()]

    def subjects(self) -> list[Member]:
        """Return those to report on.  Failing others, the program's says why."""
        return self.on_runtime() or ([self.program] if self.program.pid in self else [])

    def kill(self) -> None:
        self.refresh()
        for pid in self._members:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)

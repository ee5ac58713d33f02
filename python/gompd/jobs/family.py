# The program and its descendants, as /proc shows them.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Iterator

from gompd import proc
from gompd.jobs import peek, ranks

# How long a process that has ended is still known as the sender of a signal.
_MEMORY_SECONDS = 10


def _birth(pid: int) -> bytes | None:
    """Return what tells the live process PID from a later one with that id."""
    fields = proc.stat(f"/proc/{pid}")
    if not fields or (fields[proc.STATE] in b"ZX" and int(fields[proc.THREADS]) <= 1):
        return None
    return fields[proc.START_TIME]


class Member:
    """A process of the job, and what the watcher has done about it."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._birth = _birth(pid)
        self.peeker = peek.Peeker(pid)
        self._rank: ranks.Rank | None = None
        self.sight: peek.Sight = {}
        # For each wait that seems stuck, the peeks running that have seen it.
        self.suspects: dict[tuple[int, peek.Glimpse], int] = {}
        self.has_report = False
        self.has_crashed = False
        self.warnings: set[int] = set()
        # Peeks that were refused, and looks that were made on a suspicion.
        self.refusals = 0
        self.inquiries = 0
        self.next_inquiry = 0.0

    def peek(self) -> None:
        """May raise PermissionError."""
        self.sight = self.peeker.sight()
        stuck = peek.stuck_in(self.sight)
        self.suspects = {wait: self.suspects.get(wait, 0) + 1 for wait in stuck}

    @property
    def rank(self) -> ranks.Rank | None:
        # Between fork and exec, a rank still has its launcher's environment.
        self._rank = self._rank or ranks.of_process(self.pid)
        return self._rank

    def is_alive(self) -> bool:
        return self._birth is not None and _birth(self.pid) == self._birth

    def children(self) -> Iterator[int]:
        for lwp in proc.lwps(self.pid):
            listing = proc.read(f"{proc.thread_dir(self.pid, lwp)}/children")
            yield from map(int, listing.split())


class Family:
    """A process that has been seen stays a member when its parent ends."""

    def __init__(self, pid: int) -> None:
        self.program = Member(pid)
        self._members = {pid: self.program}
        self._last_seen: dict[int, float] = {}

    def __contains__(self, pid: int) -> bool:
        return pid in self._members

    def member(self, pid: int) -> Member:
        if pid not in self._members:
            self._members[pid] = Member(pid)
        return self._members[pid]

    def has_had(self, pid: int) -> bool:
        return pid in self or pid in self._last_seen

    def refresh(self) -> None:
        now = time.monotonic()
        recent = (x for x in self._last_seen.items() if x[1] > now - _MEMORY_SECONDS)
        self._last_seen = {**dict(recent), **dict.fromkeys(self._members, now)}
        members = [member for member in self._members.values() if member.is_alive()]
        self._members = {member.pid: member for member in members}
        for member in members:
            members += [
                self.member(pid) for pid in member.children() if pid not in self
            ]

    def on_runtime(self) -> list[Member]:
        return [each for each in self._members.values() if each.peeker.has_runtime()]

    def sharing_fate(self, member: Member) -> list[Member]:
        """Return MEMBER's own part of the job, which cannot end without a rank."""
        members = list(self._members.values())
        return (
            [each for each in members if each.rank == member.rank]
            if member.rank
            else members
        )

    def subjects(self) -> list[Member]:
        """Return those to report on.  Failing others, the program's says why."""
        return self.on_runtime() or ([self.program] if self.program.pid in self else [])

    def kill(self) -> None:
        self.refresh()
        for pid in self._members:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)

# The looks that the watcher owes.  They are done one at a time, and hold nobody up.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import time
from collections import deque
from collections.abc import Callable

from gompd import CannotLook, report
from gompd.jobs.family import Member

TYPE_CHECKING = False  # A healthy job's watcher never needs these.
if TYPE_CHECKING:
    from gompd.looks.child import Look
    from gompd.looks.subjects import Subject

_LOOK_SECONDS = 300
# Further processes are copied when their turn comes, if they are still there.
_MAX_COPIES = 12
ENDED_FIRST = "the process or the job ended before it could be examined."


class _Entry:
    def __init__(self, member: Member, finish: Callable[[report.Record], None]) -> None:
        self.member = member
        self.finish = finish
        self.subject: Subject | None = None
        self.afterwards: list[Callable[[], None]] = []

    def copy(self, since: float | None = None) -> Subject:
        from gompd.looks import subjects

        if self.subject is None:
            if not self.member.is_alive():
                raise CannotLook(ENDED_FIRST)
            self.subject = subjects.process(self.member.pid, is_once=True, since=since)
        return self.subject


class Backlog:
    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque()
        self._look: Look | None = None
        self._deadline = 0.0

    def __bool__(self) -> bool:
        return bool(self._entries)

    def __contains__(self, member: Member) -> bool:
        return any(entry.member is member for entry in self._entries)

    def add(
        self,
        member: Member,
        finish: Callable[[report.Record], None],
        since: float | None,
    ) -> None:
        """Copy MEMBER, and later give its report to FINISH.  See copy.take."""
        entry = _Entry(member, finish)
        if len(self._entries) < _MAX_COPIES:
            # If this fails, its turn brings a second try.
            with contextlib.suppress(CannotLook, OSError):
                entry.copy(since)
        self._entries.append(entry)

    def then(self, action: Callable[[], None]) -> None:
        """Call ACTION once all that is owed now has been done."""
        if self._entries:
            self._entries[-1].afterwards.append(action)
        else:
            action()

    def sources(self) -> list[int]:
        """Return what is readable when there is something to advance."""
        return [self._look.fileno()] if self._look else []

    def _report(self, entry: _Entry) -> report.Record | None:
        from gompd.looks import look

        try:
            if self._look is None:
                self._look = look.start(entry.copy())
                self._deadline = time.monotonic() + _LOOK_SECONDS
            if self._look.is_over(0) or time.monotonic() > self._deadline:
                return self._look.result(0, _LOOK_SECONDS)
        except (CannotLook, OSError) as error:
            is_unseen = entry.subject is None and not entry.member.is_alive()
            return report.failure(ENDED_FIRST if is_unseen else error)
        return None

    def advance(self) -> None:
        while self._entries and (record := self._report(self._entries[0])):
            entry = self._entries.popleft()
            if self._look is not None:
                self._look.close()
            if entry.subject is not None:
                entry.subject.close()
            self._look = None
            entry.finish(record)
            for action in entry.afterwards:
                action()

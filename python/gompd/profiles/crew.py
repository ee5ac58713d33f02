# Sampling the ranks of a job at the same time, each in a fork of its own.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import json
import math
import os
import signal

from gompd import proc, reason_for, report, runtime_symbols
from gompd.explain.profiles import record
from gompd.jobs import census
from gompd.looks.child import Child, fork
from gompd.profiles.session import (
    INTERRUPTIONS,
    Session,
    pending_interruptions,
    place_of,
)

_POLL_SECONDS, _ANSWER_SECONDS = 0.1, 120
# Ranks start early, so the search for new ones comes ever more seldom.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10


class _Profiler(Child):
    """Samples PID for SECONDS, or until it gets SIGTERM."""

    def __init__(self, pid: int, rate: float, seconds: float) -> None:
        self.place, self._rate, self._seconds = place_of(pid), rate, seconds
        super().__init__()

    def _profile(self, parent: int) -> report.Record:
        def end_with_parent(_elapsed: float) -> None:
            if os.getppid() != parent:
                os._exit(0)

        try:
            session = Session(self.place["pid"], False, self._rate)
            session.sample(self._seconds, end_with_parent)
            return record.make(*session.result())
        except Exception as error:
            return report.failure(reason_for(error))

    def begin(self, answer: int, errors: int) -> int:
        parent = os.getpid()
        if pid := fork():
            return pid
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTIONS)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.dup2(errors, 2)
            with open(answer, "w") as file:
                json.dump(self._profile(parent), file)
        finally:
            os._exit(0)

    def stop(self) -> None:
        if not self.wait(0):
            os.kill(self._pid, signal.SIGTERM)

    def result(self) -> report.Record:
        with contextlib.closing(self):
            found = self.answer() if self.wait(_ANSWER_SECONDS) else None
        return {**(found or report.failure("sampling gave no answer.")), **self.place}


class Crew:
    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._profilers: dict[int, _Profiler] = {}
        self._next_search = 0.0

    def add(self, pid: int, seconds: float = math.inf) -> None:
        if pid not in self._profilers:
            self._profilers[pid] = _Profiler(pid, self._rate, seconds)

    def recruit(self, launcher: int, taken: int | None, elapsed: float) -> None:
        """Add the ranks that LAUNCHER has by now.  A session has TAKEN one, or will."""
        if taken == launcher or elapsed < self._next_search:
            return
        self._next_search = elapsed + min(
            max(_FIRST_PAUSE, elapsed / 2), _LONGEST_PAUSE
        )
        left_out = proc.descendants(launcher) if taken is None else [taken]
        for pid in census.ranks_under(launcher):
            if pid not in left_out and runtime_symbols.of_process(pid):
                self.add(pid)

    def wait(self) -> None:
        """The caller has blocked those of INTERRUPTIONS that are to end the wait."""
        for profiler in self._profilers.values():
            while not profiler.wait(_POLL_SECONDS):
                if pending_interruptions():
                    return

    def results(self) -> list[report.Record]:
        """Return for each rank its profile so far, or an error, with its place."""
        for profiler in self._profilers.values():
            profiler.stop()
        return [profiler.result() for profiler in self._profilers.values()]

# Whether a job in which a thread is stuck will never end.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

# A program may end well without its stuck thread, or free it in a way that OpenMP
# forbids.  So the proof about the thread is not yet one about the job.

from __future__ import annotations

import os
import re
import signal
import time
from collections import namedtuple

from gompd import proc, report
from gompd.jobs import peek
from gompd.jobs.family import Member

# MARKS change with any progress.  TICKS are the CPU time of threads that may
# merely be waking now and then.
Pulse = namedtuple("Pulse", "marks ticks time")

# A thread that uses this share of a CPU is computing.
_BUSY_SHARE = 0.1
_SHORTEST_INTERVAL = 0.5
_TIMER_SIGNALS = signal.SIGALRM, signal.SIGVTALRM, signal.SIGPROF


def _has_timer_handler(pid: int) -> bool:
    # POSIX timers are listed, but whether an alarm is set cannot be seen.
    listed = re.findall(rb"^signal: ([1-9]\d*)", proc.read(f"/proc/{pid}/timers"), re.M)
    return any(proc.handles(pid, int(number)) for number in (*_TIMER_SIGNALS, *listed))


def _is_suspended(member: Member) -> bool:
    return proc.stat(proc.live_dir(member.pid))[: proc.STATE + 1] == [b"T"]


class Vigil:
    """Watches the waits in MEMBER's SIGHT that RECORD, kept at PLACE, proves stuck."""

    def __init__(
        self, member: Member, record: report.Record, place: str, sight: peek.Sight
    ) -> None:
        self.member = member
        self.record = record
        self.place = place
        stuck = {thread["lwp"] for thread in record["threads"] if thread["stuck"]}
        self.waits = {each for each in peek.stuck_in(sight) if each[0] in stuck}
        self._background = {t["lwp"] for t in record["threads"] if t["background"]}
        self._last_sight = sight
        self._pulse = Pulse(None, {}, 0.0)
        self.last_change = time.monotonic()
        # No thread can go on, and no timer can make one.
        self.is_hopeless = False

    def has_ended(self) -> bool:
        """Tell whether all the waits are over after all."""
        return not self.waits & self.member.sight.items()

    def _able_threads(self, member: Member) -> list[int]:
        """Return the threads of MEMBER that might run the program's code again."""
        return [
            lwp
            for lwp, glimpse in member.sight.items()
            if glimpse.occupation != peek.IDLE
            and lwp not in self._background
            and (lwp, glimpse) not in self.waits
        ]

    def _can_go_on(self, member: Member) -> bool:
        able = self._able_threads(member)
        # A script or a parent that waits for the stuck process is as stuck.
        if member is not self.member:
            able = [
                lwp for lwp in able if not peek.only_waits_for_others(member.pid, lwp)
            ]
        return bool(able) or _has_timer_handler(member.pid)

    def _take_pulse(self, job: list[Member]) -> Pulse:
        marks: list[object] = [member.sight for member in job]
        ticks = {}
        for member in job:
            for lwp in self._able_threads(member):
                # One that waits in the runtime may spin, and its stamp tells.
                if member.sight[lwp].occupation in (peek.WAITING, peek.STUCK):
                    continue
                directory = proc.thread_dir(member.pid, lwp)
                times = proc.stat(directory)[proc.USER_TIME : proc.SYSTEM_TIME + 1]
                ticks[lwp] = sum(map(int, times))
                marks.append(proc.read(f"{directory}/io"))
                if lwp == member.pid:
                    status = proc.fields(f"{directory}/status")
                    marks += [times, status.get("voluntary_ctxt_switches")]
        return Pulse(marks, ticks, time.monotonic())

    def _has_changed(self, job: list[Member]) -> bool:
        old, new = self._pulse, self._take_pulse(job)
        self._pulse = new
        busy = _BUSY_SHARE * (new.time - old.time) * os.sysconf("SC_CLK_TCK")
        return old.marks != new.marks or any(
            ticks - old.ticks.get(lwp, 0) >= busy for lwp, ticks in new.ticks.items()
        )

    def update(self, job: list[Member]) -> None:
        """Judge by the latest sights of JOB, the processes that share its fate."""
        is_suspended = any(map(_is_suspended, job))
        is_steady, self._last_sight = (
            self._last_sight == self.member.sight,
            self.member.sight,
        )
        self.is_hopeless = (
            is_steady and not is_suspended and not any(map(self._can_go_on, job))
        )
        is_due = time.monotonic() - self._pulse.time >= _SHORTEST_INTERVAL
        if is_suspended or (is_due and self._has_changed(job)):
            self.last_change = time.monotonic()

    def quiet_seconds(self) -> float:
        """Return how long nothing has been seen to change."""
        return float(self._pulse.time - self.last_change)

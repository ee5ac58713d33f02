# Finding the process to sample, and sampling it until it is time to stop.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import functools
import signal
import time
from collections.abc import Callable

from gompd import proc, report, runtime_symbols, words
from gompd.jobs import census, ranks
from gompd.looks import copy, subjects
from gompd.model.process import Host
from gompd.model.profile import Profile
from gompd.profiles.sampler import Sampler

INTERRUPTIONS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT
# A program loads most libraries early, so the first slices are short.
_FIRST_SLICE, _LONGEST_SLICE = 0.02, 0.5
_START_SECONDS = 5


def _with_runtimes(pid: int) -> list[int]:
    """Return PID if it has a libgomp, and else those of its descendants that do."""
    if runtime_symbols.of_process(pid):
        return [pid]
    return [x for x in proc.descendants(pid) if runtime_symbols.of_process(x)]


def pending_interruptions() -> set[int]:
    return {*INTERRUPTIONS} & signal.sigpending()


def is_starting(pid: int) -> bool:
    """Is PID so new that it may yet load a runtime, or launch ranks?"""
    age = proc.age(pid)
    return age is not None and age < _START_SECONDS


def _give_time(pid: int) -> bool:
    """Pause, unless PID has had its time or we are interrupted.  Tell if we did."""
    if not is_starting(pid) or pending_interruptions():
        return False
    time.sleep(_FIRST_SLICE)
    return True


def await_ranks(pid: int) -> None:
    """Wait while PID is starting, until what it has launched has a runtime."""
    while not runtime_symbols.of_process(pid) and _give_time(pid):
        launched = census.ranks_under(pid) or _with_runtimes(pid)
        if launched and all(map(runtime_symbols.of_process, launched)):
            return


def place_of(pid: int) -> report.Record:
    return {"pid": pid, **ranks.place(ranks.of_process(pid))}


class Session:
    """Samples PID, or a descendant.  A new one may take its time to load a runtime."""

    def __init__(self, pid: int, is_child: bool, rate: float) -> None:
        self._pid = pid if is_child else subjects.process_of(pid)
        self._sampler_for = functools.lru_cache(None)(
            lambda x: Sampler(x, is_child or is_starting(x), rate)
        )
        self._birth = proc.birth(self._pid)
        self._sampler: Sampler | None = None
        self._slice = _FIRST_SLICE if is_child else _LONGEST_SLICE / 4
        # That of the process that is being sampled, once there is one.
        self.place: report.Record = {}
        self.interruption: signal.struct_siginfo | None = None
        if not is_child:
            copy.await_turn(self._pid)
            while not self._find_subject():
                if not _give_time(self._pid):
                    raise self._sampler_for(self._pid).why_not()

    def _find_subject(self) -> bool:
        for pid in _with_runtimes(self._pid):
            sampler = self._sampler_for(pid)
            if sampler.open():
                self._sampler, self.place = sampler, place_of(pid)
                return True
        return False

    def is_over(self) -> bool:
        """The caller has blocked those of INTERRUPTIONS that are to count."""
        due = pending_interruptions()
        if due and self.interruption is None:
            self.interruption = signal.sigtimedwait(due, 0)
        if self._sampler is not None:
            return self.interruption is not None or self._sampler.has_ended()
        return (
            self.interruption is not None
            or self._birth is None
            or proc.birth(self._pid) != self._birth
        )

    def sample(
        self, seconds: float, on_progress: Callable[[float], None] | None = None
    ) -> None:
        """ON_PROGRESS gets the seconds so far, every now and then."""
        start = time.monotonic()
        while (left := start + seconds - time.monotonic()) > 0 and not self.is_over():
            if self._sampler is None and not self._find_subject():
                # Ever more slowly, as a script may run for long without OpenMP.
                time.sleep(
                    min(left, _LONGEST_SLICE, 0.005 + (time.monotonic() - start) / 20)
                )
            if self._sampler is not None:
                self._sampler.run(min(left, self._slice))
                self._slice = min(2 * self._slice, _LONGEST_SLICE)
            if on_progress is not None:
                on_progress(time.monotonic() - start)

    def samples(self) -> int:
        return self._sampler.samples() if self._sampler else 0

    def restart(self) -> None:
        if self._sampler is not None:
            self._sampler.restart()

    def result(self) -> tuple[Profile, Host]:
        if self._sampler is None or self._sampler.process is None:
            profile = Profile()
            profile.pid = self._pid
            profile.notes = [
                "no libgomp was seen in the program or in its descendants."
            ]
            return profile, Host()
        profile = self._sampler.profile()
        if profile.pid != self._pid:
            others = [x for x in _with_runtimes(self._pid) if x != profile.pid]
            note = f"this is process {profile.pid}, which descends from {self._pid}"
            if others:
                note += f"; not shown: {words.series([*map(str, others)])}"
            profile.notes = [f"{note}."]
        return profile, self._sampler.process

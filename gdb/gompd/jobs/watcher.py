# The watcher: when to look at the processes of a job, and what to do then.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import math
import os
import select
import signal
import socket
import struct
import time

from gompd import CannotLook, report, words
from gompd.jobs import ranks, reports
from gompd.jobs.family import Family, Member
from gompd.jobs.start import WARNINGS, Options

_TICK = 1.0
# Peeks at a large job come less often, to keep within this share of one CPU.
_CPU_SHARE = 0.002
_LOOK_SECONDS = 300
# After the Nth look that proved nothing, wait this to the power of N + 1.
_BACK_OFF = 4
# A process may be peeked at before it has admitted the watcher.
_REFUSALS = 3
_NO_LOOK_YET = "the job ended before the process could be examined."
# What bin/gompd-watch.c sends: the signal and its sender.  Then SO_PEERCRED.
_MESSAGE, _CREDENTIALS = struct.Struct("ii"), struct.Struct("iII")


def _say(message: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, words.as_text([f"gompd: {message}"]).encode())


class Watcher:
    def __init__(self, program: int, options: Options, listener: socket.socket) -> None:
        self._options = options
        self._family = Family(program)
        self._listener = listener
        self._sources = [listener.fileno()]
        # Before Linux 5.3, the program's end is seen at the next tick.
        with contextlib.suppress(OSError, AttributeError):
            self._sources.append(os.pidfd_open(program))
        self._timeout = time.monotonic() + (options.timeout or math.inf)
        self._next_peek = time.monotonic() + _TICK
        self._last_cost = 0.0
        self._signals: list[int] = []
        self._said: set[str] = set()
        self._roll_calls: dict[str, ranks.RollCall] = {}
        # The calls that we have opened, and what waits for their end.
        self._open_calls: set[ranks.RollCall] = set()
        self._held: list[socket.socket] = []
        self._verdict = ""

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            _say(message)

    def _save(self, member: Member, record: report.Record) -> str:
        """Return where RECORD can be read, or else its gist."""
        directory = self._options.directory
        try:
            return f"see {reports.write(directory, record)}"
        except OSError as error:
            self._say_once(
                f"cannot write the report on process {member.pid} in {directory}: "
                f"{error.strerror}."
            )
            if "summary" in record:
                self._say_once(f"process {member.pid}: {record['summary']}")
            return "there is no report"

    def _look(self, member: Member) -> report.Record:
        from gompd.cli import look

        try:
            return look.at_process(member.pid, look.Options(timeout=_LOOK_SECONDS))
        except (CannotLook, OSError) as error:
            return reports.failure(error if member.is_alive() else _NO_LOOK_YET)

    def _report(self, members: list[Member], reason: str, number: int = 0) -> None:
        """Report on MEMBERS, but lose no better report of theirs."""
        is_crash = reason == "crash"
        name = signal.Signals(number).name if number else None
        facts = {
            member: reports.circumstances(member.pid, member.rank, reason, name)
            for member in members
            if is_crash or not member.is_proven
        }
        # SIGKILL may come sooner than gdb, so first write what is known.
        for member, known in facts.items():
            if is_crash or not member.has_report:
                self._save(member, {**reports.failure(_NO_LOOK_YET), **known})
        for member, known in facts.items():
            record = {**self._look(member), **known}
            if is_crash or "error" not in record or not member.has_report:
                place = self._save(member, record)
                member.has_report = "error" not in record
                if reports.is_proven(record):
                    self._condemn(member, record, place)

    def _roll_call(self, rank: ranks.Rank) -> ranks.RollCall:
        if rank.job not in self._roll_calls:
            self._roll_calls[rank.job] = ranks.RollCall(self._options.directory, rank)
        return self._roll_calls[rank.job]

    def _condemn(self, member: Member, record: report.Record, place: str) -> None:
        """Act on RECORD, which proves MEMBER stuck or crashed."""
        member.is_proven = True
        reason = record["batch"]["reason"]
        if self._options.kills and reason != "crash":
            self._verdict = (
                f"killed the job, as process {member.pid} is stuck; {place}."
            )
        # A peer has been called already, and a signal reaches every rank.
        if member.rank and reason in ("crash", "stuck"):
            call = self._roll_call(member.rank)
            call.open()
            call.answer(member.rank)
            member.has_answered = True
            self._open_calls.add(call)

    def _answer_roll_calls(self) -> None:
        silent = [m for m in self._family.subjects() if not m.has_answered and m.rank]
        calls = words.grouped(silent, lambda m: m.rank and self._roll_call(m.rank))
        for call, members in calls.items():
            if call and call.is_open():
                self._family.refresh()
                self._report(members, "peer")
                for member in members:
                    member.has_answered = True
                    if member.rank:
                        call.answer(member.rank)

    def _conclude(self) -> None:
        """Let the job end, unless other ranks are still writing their reports."""
        self._open_calls = {c for c in self._open_calls if not c.close_if_done()}
        if self._open_calls:
            return
        while self._held:
            self._held.pop().close()
        if self._verdict:
            _say(self._verdict)
            self._verdict = ""
            self._family.kill()

    def _peek(self, member: Member) -> None:
        try:
            if not member.peeker.seems_stuck():
                return
        except PermissionError:
            member.refusals += 1
            if member.refusals == _REFUSALS:
                _say(
                    f"not allowed to examine process {member.pid}; "
                    "kernel.yama.ptrace_scope must be 0 or 1."
                )
            return
        known = reports.circumstances(member.pid, member.rank, "stuck")
        record = {**self._look(member), **known}
        if reports.is_proven(record):
            self._condemn(member, record, self._save(member, record))
            return
        if "error" in record and member.is_alive():
            self._say_once(f"process {member.pid} seems stuck, but {record['error']}")
        member.false_alarms += 1
        member.next_look = time.monotonic() + _BACK_OFF ** (member.false_alarms + 1)

    def _peek_at_all(self) -> None:
        start = time.process_time()
        self._family.refresh()
        for member in self._family.on_runtime():
            if not member.is_proven and time.monotonic() >= member.next_look:
                self._peek(member)
        # One costly round, such as the first, should not put off the next.
        cost = time.process_time() - start
        pause = min(cost, self._last_cost) / _CPU_SHARE
        self._next_peek, self._last_cost = time.monotonic() + max(_TICK, pause), cost

    def _warned(self, members: list[Member], number: int) -> None:
        """A program may use the signal for its own ends, so look only once."""
        members = [member for member in members if number not in member.warnings]
        for member in members:
            member.warnings.add(number)
        self._report(members, "signal", number)

    def _serve(self, line: socket.socket) -> None:
        """Deal with a process that waits, in a signal handler, for LINE to close."""
        option = socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size
        pid, user, _ = _CREDENTIALS.unpack(line.getsockopt(*option))
        if user != os.geteuid():
            return
        line.settimeout(_LOOK_SECONDS)
        number, sender = _MESSAGE.unpack(line.recv(_MESSAGE.size))
        self._family.refresh()
        member = self._family.member(pid)
        is_program = member is self._family.program
        if not (is_program or member.peeker.has_runtime()):
            return
        if number not in WARNINGS and sender in (0, pid):
            self._report([member], "crash", number)
            self._held.append(line.dup())
        elif sender not in self._family:
            self._warned(self._family.subjects() if is_program else [member], number)

    def _let_go_of_stderr(self) -> None:
        """Hold standard error, for complaints, only as long as the program does."""
        with contextlib.suppress(OSError):
            theirs = os.stat(f"/proc/{self._family.program.pid}/fd/2")
            if os.path.samestat(theirs, os.fstat(2)):
                return
        os.dup2(1, 2)  # /dev/null

    def _wait(self) -> None:
        due = min(self._timeout, self._next_peek) - time.monotonic()
        ready = select.select(self._sources, [], [], max(0, min(_TICK, due)))[0]
        if self._listener.fileno() in ready:
            gone = contextlib.suppress(OSError, struct.error)
            with gone, self._listener.accept()[0] as line:
                self._serve(line)
        elif ready:
            self._sources.remove(ready[0])

    def _is_over(self) -> bool:
        if self._family.program.is_alive():
            return False
        self._family.refresh()
        return not self._family.on_runtime()

    def run(self) -> None:
        # Ignoring a warning even for a moment would drop one that is pending.
        kept = {signal.SIGKILL, signal.SIGSTOP, *WARNINGS}
        for number in signal.valid_signals() - kept:
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        # One sent to the process group counts even if the program ignores it.
        for number in WARNINGS:
            signal.signal(number, lambda number, _: self._signals.append(number))
        signal.pthread_sigmask(signal.SIG_SETMASK, [])

        while not self._is_over():
            while self._signals:
                self._family.refresh()
                self._warned(self._family.subjects(), self._signals.pop())
            if time.monotonic() >= self._next_peek:
                self._peek_at_all()
            if time.monotonic() >= self._timeout:
                self._timeout = math.inf
                self._family.refresh()
                self._report(self._family.subjects(), "timeout")
            self._answer_roll_calls()
            self._conclude()
            self._wait()
            self._let_go_of_stderr()


def watch(program: int, options: Options, listener: socket.socket) -> None:
    """Watch the process PROGRAM and its descendants until they have ended."""
    try:
        Watcher(program, options, listener).run()
    except Exception as error:
        _say(f"the watcher has failed, {error!r}; the job goes on without it.")

# A gdb that works for us in the background.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

# The subprocess module would be simpler, but loading it first takes a tenth as long
# as attaching.
import _signal
import contextlib
import fcntl
import os
import select
import time

from gompd import CannotLook
from gompd.looks.subjects import COPY_DESCRIPTOR, Subject

# Where gdb writes its answer.
ANSWER_DESCRIPTOR = 3

# How long gdb may take to detach once it is told to stop.
_DETACH_SECONDS = 20


class Child:
    def __init__(
        self,
        command: list[str],
        environment: dict[str, str],
        answer: int,
        subject: Subject,
    ) -> None:
        self.complaints = b""
        self.errors, writing_end = os.pipe()
        wanted = {
            2: writing_end,
            ANSWER_DESCRIPTOR: answer,
            COPY_DESCRIPTOR: subject.copy,
        }
        # Above their targets, none is overwritten before its turn.
        sources = {
            target: fcntl.fcntl(source, fcntl.F_DUPFD_CLOEXEC, max(wanted) + 1)
            for target, source in wanted.items()
            if source is not None
        }
        try:
            # In a session of its own, Ctrl-C reaches gdb only by way of stop.
            self._pid = os.posix_spawnp(
                command[0],
                command,
                environment,
                file_actions=[
                    *((os.POSIX_SPAWN_DUP2, sources[to], to) for to in sources),
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                ],
                setsid=True,
                # Told to stop while attaching, gdb leaves the process stopped.
                # hosts/gdb/answer.py lets the signal in afterwards.
                setsigmask=[_signal.SIGTERM] if subject.pid else [],
                setsigdef=(_signal.SIGTERM, _signal.SIGCHLD),
            )
        except OSError:
            os.close(self.errors)
            raise
        finally:
            for descriptor in (writing_end, *sources.values()):
                os.close(descriptor)

    def wait(self, seconds: float | None) -> bool:
        """Wait for gdb to end, and tell whether it did within SECONDS."""
        deadline = None if seconds is None else time.monotonic() + seconds
        while self._pid:
            left = None if deadline is None else max(0, deadline - time.monotonic())
            if not select.select([self.errors], [], [], left)[0]:
                return False
            text = os.read(self.errors, 4096)
            self.complaints = (self.complaints + text)[-4096:]
            if not text:
                pid, self._pid = self._pid, 0
                os.close(self.errors)
                with contextlib.suppress(ChildProcessError):
                    os.waitpid(pid, 0)
        return True

    def stop(self) -> None:
        """End gdb, giving it time to detach."""
        for number in (_signal.SIGTERM, _signal.SIGKILL):
            if self._pid:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self._pid, number)
            try:
                self.wait(_DETACH_SECONDS)
            except CannotLook:
                return  # Interrupted again; gdb will detach without us.

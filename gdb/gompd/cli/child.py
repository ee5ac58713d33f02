# A gdb that works for us in the background.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

# The subprocess module would be simpler, but loading it first takes a tenth as long
# as attaching.
import _signal
import contextlib
import os
import select
import time

from gompd import CannotLook

# Where gdb writes its answer.
ANSWER_DESCRIPTOR = 3

# How long gdb may take to detach once it is told to stop.
_DETACH_SECONDS = 20


class Child:
    def __init__(self, command: list[str], answer: int, attaches: bool) -> None:
        self.complaints = b""
        self._errors, writing_end = os.pipe()
        try:
            # In a session of its own, Ctrl-C reaches gdb only by way of stop.
            self._pid = os.posix_spawnp(
                command[0],
                command,
                os.environ,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, writing_end, 2),
                    (os.POSIX_SPAWN_DUP2, answer, ANSWER_DESCRIPTOR),
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                ],
                setsid=True,
                # Told to stop while attaching, gdb leaves the process stopped.
                # gompd.batch lets the signal in afterwards.
                setsigmask=[_signal.SIGTERM] if attaches else [],
                setsigdef=(_signal.SIGTERM, _signal.SIGCHLD),
            )
        except OSError:
            os.close(self._errors)
            raise
        finally:
            os.close(writing_end)

    def wait(self, seconds: float | None) -> bool:
        """Wait for gdb to end, and tell whether it did within SECONDS."""
        deadline = None if seconds is None else time.monotonic() + seconds
        while self._pid:
            left = None if deadline is None else max(0, deadline - time.monotonic())
            if not select.select([self._errors], [], [], left)[0]:
                return False
            text = os.read(self._errors, 4096)
            self.complaints = (self.complaints + text)[-4096:]
            if not text:
                pid, self._pid = self._pid, 0
                os.close(self._errors)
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

# Copy what a look needs of a live process, with native/copy.c, and watch the clock.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import _signal
import contextlib
import errno
import os
import select
import time
from collections.abc import Callable

import gompd
from gompd import CannotLook, proc, runtime_symbols

_POLL_SECONDS = 0.02
# Once a signal waits for the program's handler: when to leave out all that a proof
# can do without, and when to give up.  No attempt gets less than the last.
_HURRY_SECONDS, _GIVE_UP_SECONDS, _ATTEMPT_SECONDS = 0.06, 0.28, 0.15
# How long another look may be in the way, and how long any other tracer.
_TURN_SECONDS, _TRACER_SECONDS = 30, 1
_COPIER = "gompd-copy"

# The copier's options.
VARIABLES, BEFORE_END = "-v", ["-e"]
FOR_QUESTIONS = [VARIABLES, "-wharmless"]
FOR_GDB = [VARIABLES, "-wall", *BEFORE_END]
_MAX_LISTED = 4096

# This is called while the process is held, with a function that tells whether it
# still is.
TYPE_CHECKING = False
if TYPE_CHECKING:
    Meanwhile = Callable[[Callable[[], bool]], None]

_FAILURES = {
    errno.ESRCH: "process {} has ended; look at its core file, if any.",
    errno.ETIMEDOUT: "a thread of process {} is in a wait in the kernel that nothing "
    "interrupts, as on a file server that does not answer; look again later.",
    errno.EFBIG: 'the copy of process {} exceeds "ulimit -f"; raise that.',
    -_signal.SIGKILL: "process {} had a signal to handle, and was let go before it "
    'had been read; look again, or make a core file with "gcore".',
}
_FAILURES[-_signal.SIGXFSZ] = _FAILURES[errno.EFBIG]


def waking(lwps: list[int]) -> list[str]:
    """Return the options that stop those of LWPS that would not notice."""
    is_long = len(lwps) > _MAX_LISTED
    return ["-wharmless" if is_long else f"-w,{','.join(map(str, lwps))},"]


def await_turn(pid: int) -> None:
    """Return once nobody traces PID."""
    start = time.monotonic()
    while tracer := proc.tracer(pid):
        name = proc.name(tracer)
        patience = _TURN_SECONDS if name in (_COPIER, "") else _TRACER_SECONDS
        if time.monotonic() - start > patience:
            raise CannotLook(
                f"process {pid} is already being traced by process {tracer} ({name}); "
                'detach that, or type "omp why" in it if it is gdb.'
            )
        time.sleep(_POLL_SECONDS)


def _oversee(
    pid: int, hurry: int, release: int, since: float | None, meanwhile: Meanwhile | None
) -> bool:
    """Wait until the copier closes RELEASE, and tell whether that was in time."""
    start = time.monotonic()

    def has_news(seconds: float) -> bool:
        return bool(select.select([release], [], [], seconds)[0])

    while True:
        news = os.read(release, 4096) if has_news(_POLL_SECONDS) else None
        if news == b"":
            return True
        if meanwhile is not None and news and news.endswith(b"="):
            meanwhile(lambda: not has_news(0))
            os.write(hurry, b"=")
        holds_signal = b"!" in (news or b"")
        now = time.monotonic()
        if since is None and (holds_signal or proc.has_signal_to_handle(pid)):
            since = now - _POLL_SECONDS
        if since is not None and now > since + _HURRY_SECONDS:
            os.write(hurry, b"!")
            if now > max(since + _GIVE_UP_SECONDS, start + _ATTEMPT_SECONDS):
                return False


def _attempt(
    pid: int,
    copy: int,
    options: list[str],
    runtimes: list[str],
    since: float | None,
    meanwhile: Meanwhile | None,
) -> int:
    """Have the copier write to COPY, and return its exit status."""
    program = f"{gompd.runtime_dir}/{_COPIER}"
    options = options + ["-p"] * (meanwhile is not None)
    command = [program, *options, str(pid), *runtimes]
    hurry, release = os.pipe(), os.pipe()
    with contextlib.ExitStack() as cleanup:
        for descriptor in (*hurry, release[0]):
            cleanup.callback(os.close, descriptor)
        try:
            # In a session of its own, Ctrl-Z cannot stop it with the process in hand.
            copier = os.posix_spawn(
                program,
                command,
                os.environ,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, source, target)
                    for target, source in enumerate((hurry[0], copy, release[1]))
                ],
                setsid=True,
            )
        except OSError as error:
            raise CannotLook(f"cannot run {program}: {error.strerror}.") from None
        finally:
            os.close(release[1])
        is_in_time = False
        try:
            is_in_time = _oversee(pid, hurry[1], release[0], since, meanwhile)
        finally:
            if not is_in_time:
                os.kill(copier, _signal.SIGKILL)
            status = os.waitpid(copier, 0)[1]
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)


def take(
    pid: int,
    copy: int,
    options: list[str],
    since: float | None,
    meanwhile: Meanwhile | None = None,
) -> None:
    """Write to COPY a core of PID.  A signal may have waited for it SINCE a time."""
    # Another look can win the race for the process, and be over before we ask.
    for _ in range(20):
        await_turn(pid)
        runtimes = runtime_symbols.of_process(pid)
        os.ftruncate(copy, 0)
        os.lseek(copy, 0, os.SEEK_SET)
        status = _attempt(pid, copy, options, runtimes, since, meanwhile)
        # The copy lacks the data of a libgomp that was loaded just before the stop.
        if not status and set(runtime_symbols.of_process(pid)) - set(runtimes):
            continue
        if status != errno.EPERM or proc.is_refused(pid):
            break
    if status in (errno.EPERM, errno.EACCES):
        raise proc.refusal(pid)
    if status:
        reason = os.strerror(status) if status > 0 else f"signal {-status}"
        other = f"cannot copy process {{}}: {reason}."
        raise CannotLook(_FAILURES.get(status, other).format(pid))

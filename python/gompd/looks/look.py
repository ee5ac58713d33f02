# Get the report on a process or a core file from a gdb of our own.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os
from collections import namedtuple

import gompd
from gompd import CannotLook, launch
from gompd.looks.gdb_child import ANSWER_DESCRIPTOR, Child
from gompd.looks.subjects import Subject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gompd.report import Record

# FULL asks for the tables of threads, regions, tasks and locks too.
Options = namedtuple("Options", "full timeout sysroot", defaults=(True, None, None))

SETTINGS = (
    "auto-load gdb-scripts off",
    "auto-load python-scripts off",
    "may-write-memory off",
    "may-write-registers off",
    "may-call-functions off",
    "host-charset UTF-8",
)


def _command(subject: Subject, options: Options) -> list[str]:
    settings, sysroot = list(SETTINGS), options.sysroot or subject.sysroot
    if options.sysroot is not None and (
        not os.path.isdir(options.sysroot) or "\n" in options.sysroot
    ):
        raise CannotLook(f"the sysroot {options.sysroot} is not a directory.")
    if sysroot is not None:
        settings.append(f"sysroot {launch.absolute(sysroot)}")
    request = (gompd.runtime_dir, ANSWER_DESCRIPTOR, subject.pid, options.full)
    command = [launch.gdb_program(), "-nx", "-batch", *subject.arguments]
    # Some gdbs crash in a directory that has been deleted.
    command += [] if os.path.isdir(launch.absolute(".")) else ["--cd=/"]
    command += [f"-iex=set {setting}" for setting in settings]
    # Else gdb plants a breakpoint in a static program while it attaches.
    command += ["-iex", "maintenance set target-non-stop off"]
    return [
        *command,
        "-ex",
        launch.python_command("gompd.hosts.gdb.answer", "answer", *request),
    ]


class Look:
    """A gdb at work on SUBJECT."""

    def __init__(self, subject: Subject, options: Options) -> None:
        self._subject, self._options = subject, options
        self._command = _command(subject, options)
        # What a module sets for the job's Python would break gdb's.  Only a gdb
        # that fails without those variables gets them.
        clean = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        self._environments = [clean] + [dict(os.environ)] * (clean != os.environ)
        self._answer = os.memfd_create("report")
        try:
            self._start()
        except BaseException:
            os.close(self._answer)
            raise

    def _start(self) -> None:
        try:
            environment = self._environments.pop(0)
            self._gdb = Child(self._command, environment, self._answer, self._subject)
        except OSError as error:
            raise CannotLook(
                f"cannot run {self._command[0]} ({error.strerror}){launch.GDB_HINT}."
            ) from None

    def fileno(self) -> int:
        """Return what is readable when is_over has something to do."""
        return self._gdb.errors

    def is_over(self, seconds: float | None) -> bool:
        while self._gdb.wait(seconds):
            if os.fstat(self._answer).st_size or not self._environments:
                return True
            self._start()
        return False

    def report(self, seconds: float | None) -> Record:
        """Wait SECONDS at most for the report."""
        # These load while gdb works.
        import json

        import gompd.report  # noqa: F401

        if not self.is_over(seconds):
            raise CannotLook(
                f"no answer within {self._options.timeout:g} s; "
                "allow more with --timeout."
            )
        try:
            with open(self._answer, "rb", closefd=False) as file:
                file.seek(0)
                answer: Record = json.load(file)
        except ValueError:
            last_words = os.fsdecode(self._gdb.complaints).strip().rpartition("\n")[2]
            raise CannotLook(
                f"{launch.gdb_program()} gave no answer ({last_words or 'no error'}); "
                "gompd needs gdb 13 or later with Python, which GDB can name."
            ) from None
        if "error" in answer:
            raise CannotLook(answer["error"])
        return answer

    def close(self) -> None:
        self._gdb.stop()
        os.close(self._answer)


def at(subject: Subject, options: Options) -> Record:
    """Return the report on SUBJECT, and close that."""
    with (
        contextlib.closing(subject),
        contextlib.closing(Look(subject, options)) as look,
    ):
        return look.report(options.timeout)

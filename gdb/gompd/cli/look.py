# Get the report on a process or a core file from a gdb of our own.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os
from collections import namedtuple

import gompd
from gompd import CannotLook, elf, words
from gompd.cli import launch
from gompd.cli.child import ANSWER_DESCRIPTOR, Child
from gompd.core import Core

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


def _start_gdb(
    files: list[str], pid: int | None, options: Options, answer: int
) -> Child:
    settings = list(SETTINGS)
    if options.sysroot is not None:
        if not os.path.isdir(options.sysroot) or "\n" in options.sysroot:
            raise CannotLook(f"the sysroot {options.sysroot} is not a directory.")
        settings.append(f"sysroot {os.path.abspath(options.sysroot)}")
    request = (gompd.runtime_dir, ANSWER_DESCRIPTOR, pid, options.full)
    command = [launch.gdb_program(), "-nx", "-batch", *files]
    command += [f"-iex=set {setting}" for setting in settings]
    # Else gdb plants a breakpoint in a static program while it attaches.
    command += ["-iex", "maintenance set target-non-stop off"]
    command += ["-ex", launch.python_command("gompd.batch", "answer", *request)]
    try:
        return Child(command, answer, attaches=pid is not None)
    except OSError as error:
        raise CannotLook(
            f"cannot run {command[0]} ({error.strerror}){launch.GDB_HINT}."
        ) from None


def _ask_gdb(files: list[str], pid: int | None, options: Options) -> Record:
    with open(os.memfd_create("report"), "rb") as answer_file:
        gdb = _start_gdb(files, pid, options, answer_file.fileno())
        try:
            # These load while gdb works.
            import json

            import gompd.report  # noqa: F401

            if not gdb.wait(options.timeout):
                raise CannotLook(
                    f"no answer within {options.timeout:g} s; "
                    "allow more with --timeout."
                )
        finally:
            gdb.stop()
        answer_file.seek(0)
        try:
            answer: Record = json.load(answer_file)
        except ValueError:
            last_words = os.fsdecode(gdb.complaints).strip().rpartition("\n")[2]
            raise CannotLook(
                f"{launch.gdb_program()} gave no answer ({last_words or 'no error'}); "
                "gompd needs gdb 13 or later with Python, which GDB can name."
            ) from None
    if "error" in answer:
        raise CannotLook(answer["error"])
    return answer


def _process_status(pid: int) -> dict[str, str]:
    try:
        with open(f"/proc/{pid}/status", errors="replace") as file:
            fields = [line.partition(":") for line in file]
    except OSError:
        raise CannotLook(
            f'there is no process {pid} on this machine; "pgrep NAME" finds the id.'
        ) from None
    return {name: value.strip() for name, _, value in fields}


def at_process(pid: int, options: Options) -> Record:
    """Return the report on the process that PID or its thread belongs to."""
    status = _process_status(pid)
    if status["State"].startswith("Z") and status["Threads"] == "1":
        raise CannotLook(f"process {pid} has ended; look at its core file, if any.")
    if status["TracerPid"] != "0":
        raise CannotLook(
            f"process {pid} is already being traced by process {status['TracerPid']}; "
            'detach that, or type "omp why" in it if it is gdb.'
        )
    # A program that was rebuilt while it ran is still there under this name.
    program = f"/proc/{pid}/exe"
    files = []
    with contextlib.suppress(OSError):
        if os.readlink(program).endswith(" (deleted)"):
            files.append(f"--se={program}")
    return _ask_gdb(files, int(status["Tgid"]), options)


def _check_files(program: str, core_path: str) -> None:
    path = program
    try:
        with elf.File(program) as image:
            if image.type == elf.ET_CORE:
                raise CannotLook(
                    f"{program} is a core file; name the program first, then the core."
                )
        path = core_path
        core = Core(core_path)
    except OSError as error:
        raise CannotLook(f"cannot read {path}: {error.strerror}.") from None
    except elf.NotElf:
        raise CannotLook(
            f"{path} is not an ELF program; for a script, name its interpreter."
            if path == program
            else f"{path} is not a core file; if it is compressed, unpack it first."
        ) from None
    if not core.is_core:
        raise CannotLook(f'{core_path} is not a core file; "gcore PID" makes one.')
    if not core.has_registers:
        raise CannotLook(
            f"{core_path} is truncated at {words.byte_size(core.size)} and has lost "
            'its list of threads; check "ulimit -c" and the disk, and dump it again.'
        )


def at_core(program: str, core_path: str, options: Options) -> Record:
    """Return the report on the core file that PROGRAM left at CORE_PATH."""
    if "/" not in program and not os.path.exists(program):
        import shutil

        program = shutil.which(program) or program
    _check_files(program, core_path)
    files = [f"--se={os.path.abspath(program)}", f"--core={os.path.abspath(core_path)}"]
    return _ask_gdb(files, None, options)

# What gdb is to look at: a core file, or the copy of a live process.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os

import gompd
from gompd import CannotLook, elf, launch, proc, words
from gompd.core import Core
from gompd.looks import copy

# Where gdb finds the copy of a live process.
COPY_DESCRIPTOR = 4


class Subject:
    """gdb's ARGUMENTS and SYSROOT, with a COPY to open or a PID to attach to."""

    def __init__(self, arguments: list[str], sysroot: str | None = None) -> None:
        self.arguments = arguments
        self.sysroot = sysroot
        self.copy: int | None = None
        self.pid: int | None = None

    def close(self) -> None:
        if self.copy is not None:
            os.close(self.copy)
            self.copy = None


def _is_same_file(one: str, other: str) -> bool:
    with contextlib.suppress(OSError):
        return os.path.samefile(one, other)
    return False


def _has_own_files(home: str) -> bool:
    """Tell whether the process at HOME is in a container or a chroot."""
    parts = ("root", "ns/mnt")
    return not all(_is_same_file(f"{home}/{p}", f"/proc/self/{p}") for p in parts)


def process(pid: int, since: float | None = None) -> Subject:
    """Copy the process that PID or its thread belongs to.  See copy.take."""
    status = proc.fields(f"/proc/{pid}/status")
    if not status:
        raise CannotLook(
            f'there is no process {pid} on this machine; "pgrep NAME" finds the id.'
        )
    pid = int(status["Tgid"])
    home = proc.live_dir(pid)
    # A program that was rebuilt while it ran is still there under this name.
    program = f"{home}/exe"
    with contextlib.suppress(OSError):
        if _is_same_file(program, path := os.readlink(program)):
            program = path
    subject = Subject([f"--se={program}"])
    if elf.differ_in_machine(program, f"{gompd.runtime_dir}/libgomp.so.1"):
        copy.await_turn(pid)
        subject.pid = pid
        return subject
    subject.arguments.append(f"--core=/proc/self/fd/{COPY_DESCRIPTOR}")
    subject.sysroot = f"{home}/root" if _has_own_files(home) else None
    subject.copy = os.memfd_create("copy")
    try:
        copy.take(pid, subject.copy, since)
    except BaseException:
        subject.close()
        raise
    return subject


def check_program(pid: int, program: str) -> None:
    """Refuse if process PID does not run PROGRAM."""
    with contextlib.suppress(OSError):
        running = os.readlink(f"{proc.live_dir(pid)}/exe")
        if not _is_same_file(running, _found(program)):
            raise CannotLook(
                f"process {pid} runs {running}, not {program}; "
                f'its id is enough, "gompd why {pid}".'
            )


def _found(program: str) -> str:
    if "/" in program or os.path.exists(program):
        return program
    import shutil

    return shutil.which(program) or program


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


def core(program: str, path: str) -> Subject:
    """Return the core file that PROGRAM left at PATH."""
    program = _found(program)
    _check_files(program, path)
    return Subject(
        [f"--se={launch.absolute(program)}", f"--core={launch.absolute(path)}"]
    )

# Modules, places in the code, frames and threads, as a host describes them.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from gompd.thread_limits import Limit

# A toolchain may be in a sysroot, under any prefix, or still where it was built.
_SYSTEM_HEADER = re.compile(
    r"/usr/include/|/include/(c\+\+/|g\+\+-v)|/libstdc\+\+-v3/"
    r"|/lib\w*/gcc[^/]*/[^/]+/[\d.]+/include/|/gcc/include/"
)
_SYSTEM = re.compile(
    r"(lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+|gfortran|[atl]san)|ld)"
    r"(-[\w.-]+|64)?\.so|system-supplied|gompd-watch"
)
# The libraries of Open MPI, MPICH and their relatives, and those that they load.
_MPI = re.compile(
    r"(lib)?mca_|lib(mpi(ch)?(fort|cxx)?(_(mpifh|usempi|cxx|cray|gnu|intel|ibm)\w*)?"
    r"|open-(pal|rte)|pmi[x2]?|uc[mpst]|fabric|psm(2|_infinipath))[.-]"
)


def is_system_header(file: str) -> bool:
    return bool(_SYSTEM_HEADER.search(file))


class Module:
    def __init__(self, path: str, is_program: bool) -> None:
        self.path = path
        self.name = os.path.basename(path)
        self.is_program = is_program
        self.is_mpi = not is_program and bool(_MPI.match(self.name))
        # The C library and its like: never where a user looks for the fault.
        self.is_system = self.is_mpi or (
            not is_program and bool(_SYSTEM.match(self.name))
        )
        # The library that "gompd run --report" preloads.
        self.is_watcher = self.name.startswith("gompd-watch")


class Site:
    """A place in the code: a function and, given -g, its file and line."""

    is_runtime = is_inlined = is_outlined = False
    # The name that other modules call it by: "read", not "__GI___libc_read".
    symbol = ""
    file, line = "", 0

    def __init__(self, address: int, function: str, module: Module | None) -> None:
        self.address, self.function, self.module = address, function, module

    @property
    def is_system(self) -> bool:
        return (
            (self.module is not None and self.module.is_system)
            or (self.is_inlined and is_system_header(self.file))
            or self.function.startswith(("std::", "__gnu_cxx::", "__gthread_"))
        )

    @property
    def is_watcher(self) -> bool:
        return self.module is not None and self.module.is_watcher

    @property
    def is_own(self) -> bool:
        """Tell whether this is code of the program or its libraries."""
        return not self.is_runtime and not self.is_system

    def at(self, file: str, line: int) -> Site:
        self.file, self.line = file, line
        return self


class Frame:
    """KIND is "call", "inline", "tail-call", "signal" or "other".

    SP is 0 for callers in the runtime.  HANDLE is the host's frame, if it has one.
    """

    # Why no older frame follows, if one should.
    cut_short = ""

    def __init__(
        self, site: Site, kind: str = "tail-call", sp: int = 0, handle: Any = None
    ) -> None:
        self.site, self.kind, self.sp, self.handle = site, kind, sp, handle


def below_handlers(frames: Iterable[Frame]) -> list[Frame]:
    """Return FRAMES, newest first, without those of signal handlers."""
    found = list(frames)
    handlers = [n for n, frame in enumerate(found) if frame.kind == "signal"]
    return found[handlers[-1] + 1 :] if handlers else found


class Crash:
    def __init__(self, number: int, name: str, address: int | None = None) -> None:
        self.number = number
        self.name = name
        self.address = address
        # It is at a page that is protected, as those are that a handler maps in.
        self.is_at_protected_page = False
        # What is at the address, in the words of the JSON.  That may be a LIBRARY
        # which is gone, or the page beside the STACK_OF a thread.
        self.touched = self.library = ""
        self.stack_of: NativeThread | None = None


class End:
    """How THREAD ends the process; see gompd_end_row_t."""

    thread: NativeThread
    kind: str
    status: int | None
    is_cleaning_up: bool
    # The address and the size of each of the three texts, which the host reads.
    spans: list[tuple[int, int]]
    words = exception = what = ""
    # For a thread that could not be created.
    stack_size: int | None
    limit: Limit | None = None

    @property
    def is_abort(self) -> bool:
        return self.kind in ("abort", "exception")


class NativeThread:
    crash: Crash | None = None
    # A fault that is on its way to a handler of the program's.
    fault: Crash | None = None
    # Its exit, and then its abort.
    ends: Sequence[End] = ()
    # Newest first.  Like the GIL's holder, they may be of a slightly later moment.
    python_frames: Sequence[Site] = ()
    holds_gil = False
    # The host means to keep it stopped while the others run.
    is_kept = False
    # It has no frames, since it runs during the look.
    is_running = False

    def __init__(self, number: int, pid: int, lwp: int, handle: Any = None) -> None:
        self.number, self.pid, self.lwp, self.handle = number, pid, lwp, handle

# Why the process cannot be examined, or not with certainty.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence

from gompd import CannotLook, cures, words
from gompd.binding import header
from gompd.dump import Dump
from gompd.hosts.program import PROGRAM_COUNTERS, STACK_POINTERS, Program
from gompd.model.code import Module

_SYSROOT_CURE = (
    "put the files that the program ran with under a directory, at their old paths, "
    'and name it with "gompd why --sysroot" or gdb\'s "set sysroot"'
)
_UNLOADED = (
    "no OpenMP runtime is loaded, and a thread is in code that is gone, as when "
    "dlclose unloads libgomp under its workers; call omp_pause_resource_all before "
    "dlclose, or link the closed library with -Wl,-z,nodelete."
)
_LOADING = "the program is still loading its libraries; look again in a moment."


class FitsNoTable(CannotLook):
    """An unpatched libgomp is of no release or machine that libgompd knows."""


def _replaced(paths: list[str]) -> str:
    fate = "[has|have] been replaced since the program loaded [it|them]"
    return f"{words.series(paths)} {words.agree(len(paths), fate)}; {_SYSROOT_CURE}."


def _why_unread(program: Program, module: Module) -> str:
    if (maker := program.maker_of(module)) != "GCC":
        return (
            f"the program runs on {module.name}, which is {maker}'s OpenMP runtime and "
            "not GCC's libgomp; to see its teams and tasks, build the program with "
            '"gcc -fopenmp".'
        )
    name = f"the libgomp in {module.path}" if module.is_program else module.path
    if program.machine in STACK_POINTERS:
        fault = "is not laid out like that of any GCC from 7 to 16"
    else:
        fault = "is unpatched, and such a one is read only on x86-64 and AArch64"
    return f"{name} {fault}; {cures.use_our_runtime(module)}."


def _is_in_loader(program: Program) -> bool:
    """Tell whether a live process has one thread, and that runs the loader's code."""
    threads = program.threads() if program.is_live else ()
    if len(threads) != 1 or program.machine not in PROGRAM_COUNTERS:
        return False
    address = threads[0].registers().values.get(PROGRAM_COUNTERS[program.machine])
    module = program.module_at(address) if address else None
    return module is not None and module.name.startswith("ld-")


def _what_hides_runtime(program: Program) -> str:
    """Return why the process may have had a runtime that does not show, if so."""
    missing = program.missing_libraries()
    # A host may leave out a file that is not the build in the core.
    replaced = list(filter(os.path.exists, missing))
    if replaced and not program.has_sysroot:
        return _replaced(replaced)
    if missing:
        return f"cannot find {words.series(missing)}; {_SYSROOT_CURE}."
    dump = program.core
    if dump is not None and dump.is_truncated:
        return f"{_truncation(dump)}."
    if not any(module.is_program for module in program.modules()):
        return 'gdb does not know the program; name it with "file PROGRAM".'
    # gdb finds the libraries by a list on the heap.
    names = (module.name for module in program.modules())
    has_libraries = any(name.startswith(("lib", "ld-musl")) for name in names)
    if dump is not None and not (has_libraries or program.is_static()):
        if program.is_live:
            return _LOADING
        return (
            "the core file lacks the list of the program's libraries; set "
            "/proc/PID/coredump_filter to 0x33, and dump it again."
        )
    return ""


def why_none(program: Program) -> str:
    if program.runtimes:
        return _why_unread(program, program.runtimes[0])
    if program.runs_unloaded_code():
        return _UNLOADED
    if program.is_static() and program.address_of("main") is None:
        return (
            "the program is linked statically and stripped, so no OpenMP runtime "
            "can be found in it; use a copy that was not stripped."
        )
    return (
        "the program has no OpenMP runtime loaded; check that it is the right "
        "process and was built with -fopenmp."
    )


def _truncation(dump: Dump) -> str:
    return (
        f"the core file is truncated, at {words.byte_size(dump.size)} of "
        f'{words.byte_size(dump.full_size)}; check "ulimit -c" and the disk, '
        "and dump it again"
    )


def _check_files(program: Program) -> None:
    is_core = program.core is not None
    for module in program.modules():
        if module.is_program and is_core and program.was_replaced(module):
            raise CannotLook(
                f"the core file is not from {module.path}, or that was rebuilt since; "
                'name the program that made it, which "file CORE" shows.'
            )
    for module in program.modules():
        is_runtime = module in program.runtimes or module.name.startswith("libgomp.")
        if is_runtime and not module.is_program and program.was_replaced(module):
            raise CannotLook(_replaced([module.path]))


def _may_be_rebuilt(program: Program, module: Module) -> bool:
    """Tell whether MODULE's file is newer than the core, and has no id to go by."""
    with contextlib.suppress(OSError):
        if program.core is not None and not program.has_build_id(module):
            return os.path.getmtime(module.path) > program.core.time
    return False


def doubts_about_files(program: Program) -> list[str]:
    files = [module for module in program.modules() if module.path.startswith("/")]
    changed = [module.path for module in files if program.was_replaced(module)]
    newer = [
        m.path for m in files if m.path not in changed and _may_be_rebuilt(program, m)
    ]
    if program.core is not None:
        changed += program.missing_libraries()
    result = []
    if changed:
        result.append(
            f"stacks may be wrong without the right {words.series(changed)}; "
            f"{_SYSROOT_CURE}."
        )
    if newer:
        result.append(
            f"names and lines are wrong if {words.series(newer)} changed after the "
            "core was made, as the file times suggest; link with -Wl,--build-id to "
            "have that checked."
        )
    return result


def notes(program: Program, unread: Sequence[Module], is_bare: bool) -> list[str]:
    """Return what makes the answer less sure than it looks.

    The runtimes UNREAD are left out of it, and if it IS_BARE there is no other.
    """
    dump = program.core
    if dump is not None and dump.is_truncated:
        return [f"{_truncation(dump)}."]
    ours = (module for module in unread if program.maker_of(module) == "GCC")
    refused = (
        [why_none(program)] if is_bare else [_why_unread(program, m) for m in ours]
    )
    return refused + doubts_about_files(program)


def unreadable(program: Program, layout: int, status: int) -> CannotLook:
    """Return the error for a routine that failed as a whole, with STATUS."""
    dump, module = program.core, program.module_at(layout)
    name = module.name if module else "libgomp"
    if dump is not None and dump.is_truncated:
        return CannotLook(f"{_truncation(dump)}.")
    # dlclose unmaps a library before it tells gdb.
    if not program.is_mapped(layout) and program.runs_unloaded_code():
        return CannotLook(_UNLOADED)
    if status == header.ompd_rc_incompatible and module and layout in program.unpatched:
        return FitsNoTable(_why_unread(program, module))
    if status == header.ompd_rc_incompatible:
        return CannotLook(
            f"the layout table of {name} is damaged, or newer than this libgompd; "
            "use the gompd that was installed with that runtime."
        )
    if status == header.ompd_rc_nomem:
        return CannotLook("there is not enough memory; look on a larger machine.")
    # The layout table has pointers, which are wrong until the loader relocates them.
    if _is_in_loader(program):
        return CannotLook(_LOADING)
    return CannotLook(
        f"the data of {name} is damaged or unreadable (OMPD error {status}); "
        'gdb\'s "thread apply all bt" may still help.'
    )


def find_layouts(program: Program) -> list[int]:
    """Return the layout table or else the anchor of each libgomp.

    Without any, the threads can still be described.
    """
    _check_files(program)
    is_seen = program.layouts() or program.runtimes
    if not is_seen and (reason := _what_hides_runtime(program)):
        raise CannotLook(reason)
    return [*program.layouts(), *program.unpatched]


def require_layouts(program: Program) -> list[int]:
    if not (layouts := find_layouts(program)):
        raise CannotLook(why_none(program))
    return layouts

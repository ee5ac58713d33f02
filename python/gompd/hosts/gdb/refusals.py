# Why the process cannot be examined, or not with certainty.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os

import gdb
import gompd
from gompd import CannotLook, words
from gompd.binding import header
from gompd.hosts.gdb import debugger, held_signal, modules, symbols
from gompd.hosts.gdb.runtimes import defining, layouts, loaded

_MARK_OF_LLVM = "__kmpc_fork_call"
_SYSROOT_CURE = (
    "put the files that the program ran with under a directory, at their old paths, "
    'and name it with "gompd why --sysroot" or gdb\'s "set sysroot"'
)
_UNLOADED = (
    "no OpenMP runtime is loaded, and a thread is in code that is gone, as when "
    "dlclose unloads libgomp under its workers; call omp_pause_resource_all before "
    "dlclose, or link the closed library with -Wl,-z,nodelete."
)


def _runs_unloaded_code() -> bool:
    """Tell whether a thread, but for the main one, has lost the code it was in."""
    inferior = gdb.selected_inferior()
    with debugger.keeping_selection():
        for thread in inferior.threads():
            if thread.ptid[1] == inferior.pid or not thread.is_stopped():
                continue
            debugger.switch_to(thread)
            with contextlib.suppress(gdb.error):
                address = held_signal.newest_frame().pc()
                if address and not modules.is_mapped(address):
                    return True
    return False


def _replaced(paths: list[str]) -> str:
    fate = "[has|have] been replaced since the program loaded [it|them]"
    return f"{words.series(paths)} {words.agree(len(paths), fate)}; {_SYSROOT_CURE}."


def _why_none() -> str:
    if loaded():
        module = loaded()[0]
        if module in defining(_MARK_OF_LLVM):
            return (
                f"the program runs on {module.name}, which is not GCC's libgomp; "
                'build it with "gcc -fopenmp" and start it with "gompd run".'
            )
        if module.is_program:
            return (
                "the program has an ordinary libgomp linked into it; "
                f"link it again with -L{gompd.runtime_dir}."
            )
        if module.name.startswith("libgomp.so"):
            return (
                f"the program runs on an ordinary libgomp, {module.path}, which "
                'records nothing; start it again with "gompd run PROGRAM ARGS...", '
                "inside its script if it has an RPATH."
            )
        return (
            f"the program runs on a private copy of libgomp, {module.path}, which "
            f"records nothing; replace that file by {gompd.runtime_dir}/libgomp.so.1."
        )
    missing = modules.missing_libraries()
    # Newer gdbs leave out a file that is not the build in the core.
    replaced = list(filter(os.path.exists, missing))
    if replaced and not gdb.parameter("sysroot").strip("/").removeprefix("target:"):
        return _replaced(replaced)
    if missing:
        return f"gdb cannot find {words.series(missing)}; {_SYSROOT_CURE}."
    dump = modules.core()
    if dump is not None and dump.is_truncated:
        return truncation() + "."
    if not any(module.is_program for module in modules.modules()):
        return 'gdb does not know the program; name it with "file PROGRAM".'
    is_static = not any(".interp" in module.sections for module in modules.modules())
    if is_static and symbols.address_of("main") is None:
        return (
            "the program is linked statically and stripped, so no OpenMP runtime "
            "can be found in it; use a copy that was not stripped."
        )
    if _runs_unloaded_code():
        return _UNLOADED
    return (
        "the program has no OpenMP runtime loaded; check that it is the right "
        "process and was built with -fopenmp, or use plain gdb."
    )


def truncation() -> str:
    dump = modules.core()
    assert dump is not None
    return (
        f"the core file is truncated, at {words.byte_size(dump.size)} of "
        f'{words.byte_size(dump.full_size)}; check "ulimit -c" and the disk, '
        "and dump it again"
    )


@debugger.cached
def _check_files() -> None:
    is_core = modules.core() is not None
    for module in modules.modules():
        if module.is_program and is_core and module.was_replaced():
            raise CannotLook(
                f"the core file is not from {module.path}, or that was rebuilt since; "
                'name the program that made it, which "file CORE" shows.'
            )
    for module in modules.modules():
        is_runtime = module in loaded() or module.name.startswith("libgomp.")
        if is_runtime and not module.is_program and module.was_replaced():
            raise CannotLook(_replaced([module.path]))


@debugger.cached
def _doubts_about_files() -> list[str]:
    files = [module for module in modules.modules() if module.path.startswith("/")]
    changed = [module.path for module in files if module.was_replaced()]
    newer = [m.path for m in files if m.may_be_rebuilt() and m.path not in changed]
    if modules.core() is not None:
        changed += modules.missing_libraries()
    result = []
    if changed:
        result.append(
            f"stacks may be wrong, as gdb lacks the right {words.series(changed)}; "
            f"{_SYSROOT_CURE}."
        )
    if newer:
        result.append(
            f"names and lines are wrong if {words.series(newer)} changed after the "
            "core was made, as the file times suggest; link with -Wl,--build-id to "
            "have that checked."
        )
    return result


def notes() -> list[str]:
    """Return what makes the answer less sure than it looks."""
    dump = modules.core()
    if dump is not None and dump.is_truncated:
        return [f"{truncation()}."]
    return list(_doubts_about_files())


def unreadable(layout: int, status: int) -> CannotLook:
    """Return the error for a routine that failed as a whole, with STATUS."""
    dump, module = modules.core(), modules.module_at(layout)
    name = module.name if module else "libgomp"
    if dump is not None and dump.is_truncated:
        return CannotLook(f"{truncation()}.")
    # dlclose unmaps a library before it tells gdb.
    if not modules.is_mapped(layout) and _runs_unloaded_code():
        return CannotLook(_UNLOADED)
    if status == header.ompd_rc_incompatible:
        return CannotLook(
            f"the layout table of {name} is damaged, or newer than this libgompd; "
            "use the gompd that was installed with that runtime."
        )
    if status == header.ompd_rc_nomem:
        return CannotLook("gdb has run out of memory; look on a larger machine.")
    return CannotLook(
        f"the data of {name} is damaged or unreadable (OMPD error {status}); "
        'gdb\'s "thread apply all bt" may still help.'
    )


def require_process() -> None:
    debugger.check_caches()
    if not gdb.selected_inferior().threads():
        raise CannotLook(
            "there is no process; run the program, attach, or load a core."
        )


def require_layouts() -> list[int]:
    require_process()
    _check_files()
    if not layouts():
        raise CannotLook(_why_none())
    return layouts()

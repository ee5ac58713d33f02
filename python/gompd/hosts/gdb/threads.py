# What gdb knows of a thread: its ids, and the signal that it died of.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import re

import gdb
from gompd import proc
from gompd.hosts.gdb import debugger, held_signal, modules, symbols
from gompd.model import code
from gompd.model.code import Crash

_SIGNALS = {4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 11: "SIGSEGV"}
_SIGNALS_OF_MOST = {**_SIGNALS, 31: "SIGSYS"}
_SIGNALS_OF_SPARC = {**_SIGNALS, 7: "SIGEMT", 10: "SIGBUS", 12: "SIGSYS"}
_RED_ZONE, _PAGE, _MAX_PROBES = 128, 4096, 16384
_SI_TKILL, _SEGV_ACCERR, _SI_KERNEL = -6, 2, 0x80


def is_live() -> bool:
    """Tell whether /proc describes the process that gdb has."""
    connection, dump = gdb.selected_inferior().connection, modules.core()
    return dump.is_copy if dump else bool(connection and connection.type == "native")


class NativeThread(code.NativeThread):
    def __init__(self, thread: gdb.InferiorThread) -> None:
        pid, lwp, tid = thread.ptid
        super().__init__(thread.num, pid, lwp or tid, thread)

    def inner_id(self, lwp: int) -> int:
        """Return how the process, in its PID namespace, knows its thread LWP."""
        return proc.inner_id(self.pid, lwp) if is_live() else lwp

    def ids(self) -> tuple[int, int]:
        """Return the pthread_t, or 0, and the LWP, as the thread knows them."""
        with contextlib.suppress(RuntimeError):
            return debugger.as_number(self.handle.handle()), self.lwp
        # There is no libthread_db, as from outside a container.
        pthread = 0
        if debugger.architecture() == "i386:x86-64":
            with contextlib.suppress(gdb.error, ValueError):
                debugger.switch_to(self.handle)
                pthread = int(gdb.newest_frame().read_register("fs_base"))
        return pthread, self.inner_id(self.lwp)


def _fatal_signals() -> dict[int, str]:
    is_sparc = debugger.architecture().startswith("sparc")
    return _SIGNALS_OF_SPARC if is_sparc else _SIGNALS_OF_MOST


def _crash_from_siginfo(info: gdb.Value, thread: NativeThread) -> Crash | None:
    number = int(info["si_signo"])
    name = _fatal_signals().get(number)
    if name is None:
        return None
    code = int(info["si_code"])
    if code > 0:
        fault = debugger.as_address(info["_sifields"]["_sigfault"]["si_addr"])
        has_address = name in ("SIGSEGV", "SIGBUS") and code != _SI_KERNEL
        crash = Crash(number, name, fault if has_address else None)
        crash.is_at_protected_page = name == "SIGSEGV" and code == _SEGV_ACCERR
        return crash
    # "kill -ABRT" is how people get the core of a hung job; that is no crash.
    sender = int(info["_sifields"]["_kill"]["si_pid"])
    own = code == _SI_TKILL or sender == thread.inner_id(thread.pid)
    return Crash(number, name) if own else None


def _last_signal() -> Crash | None:
    """Return the signal of the last stop, where the target keeps no details."""
    if modules.core() is not None:
        value = gdb.convenience_variable("_exitsignal")
        number = 0 if value is None else int(value)
    else:
        match = re.search(
            r"stopped (?:at|with) signal (\w+)", debugger.run("info program")
        )
        numbers = {name: number for number, name in _fatal_signals().items()}
        number = numbers.get(match[1], 0) if match else 0
    name = _fatal_signals().get(number)
    return Crash(number, name) if name else None


def _may_be_survived(crash: Crash, thread: NativeThread) -> bool:
    """Tell whether the signal of CRASH has yet to meet a handler of the program's."""
    # The handler that gfortran sets always ends the program.
    if symbols.address_of("_gfortran_set_options") and symbols.address_of("MAIN__"):
        return False
    return is_live() and proc.handles(thread.pid, crash.number)


def find_crashes(threads: list[NativeThread], stopped: NativeThread) -> None:
    """Set the crash of each of THREADS.  STOPPED is the selected one."""
    any_details = False
    for thread in threads:
        with contextlib.suppress(gdb.error):
            debugger.switch_to(thread.handle)
            info = gdb.convenience_variable("_siginfo")
            if info is not None:
                held = held_signal.signal_info(thread.inner_id(thread.lwp), info.type)
                crash = _crash_from_siginfo(info if held is None else held, thread)
                if crash and held is None and _may_be_survived(crash, thread):
                    thread.fault = crash
                else:
                    thread.crash = crash
                any_details = True
    if not any_details:
        debugger.switch_to(stopped.handle)
        stopped.crash = _last_signal()


def _could_be_stack(address: int) -> bool:
    core = modules.core()
    if core is not None:
        # gdb reads a core's guard pages as zeros.
        return core.is_writable(address)
    return debugger.is_readable(address)


def pending_growth(frame: gdb.Frame) -> int:
    """Return the bytes that FRAME's next instruction would add to the stack."""
    # PowerPC moves its stack pointer with a store, so a fault leaves it unmoved.
    if not debugger.architecture().startswith("powerpc"):
        return 0
    with contextlib.suppress(gdb.error):
        text = frame.architecture().disassemble(frame.pc())[0]["asm"]
        if match := re.match(r"st[wd]u\s+r1,-(\d+)\(r1\)", text):
            return int(match[1])
        if match := re.match(r"st[wd]ux\s+r1,r1,(r\d+)", text):
            step = frame.read_register(match[1])
            return -int(step) % (1 << 8 * int(step.type.sizeof))
    return 0


def hole_in_stack(low: int, high: int) -> int | None:
    """Return an address among the frames from LOW to HIGH that is no stack."""
    pages = range(max(0, low - _RED_ZONE), high, _PAGE)[:_MAX_PROBES]
    return next((page for page in pages if not _could_be_stack(page)), None)


def all_threads() -> list[NativeThread]:
    threads = sorted(gdb.selected_inferior().threads(), key=lambda thread: thread.num)
    return [NativeThread(thread) for thread in threads if not thread.is_exited()]

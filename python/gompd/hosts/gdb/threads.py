# What gdb knows of a thread: its ids, its registers and its last signal.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

import gdb
from gompd.hosts import program
from gompd.hosts.gdb import debugger, frames, held_signal
from gompd.hosts.program import EM_AARCH64, EM_X86_64, Registers, Signal
from gompd.hosts.sites import Sites
from gompd.model.code import Frame

# The general registers in DWARF's order, and gdb's or qemu's for the thread pointer.
_LOW = "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"
_REGISTERS = {
    EM_X86_64: ([*_LOW, *(f"r{n}" for n in range(8, 16)), "rip"], ["fs_base"]),
    EM_AARCH64: ([*(f"x{n}" for n in range(31)), "sp", "pc"], ["tpidr", "TPIDR_EL0"]),
}
# The flags, and the registers that a call preserves, by gompd.h's numbers.
_FLAGS = {EM_X86_64: (49, "eflags"), EM_AARCH64: (33, "cpsr")}
_PRESERVED = {EM_X86_64: (3, 6, 7, *range(12, 16)), EM_AARCH64: (*range(19, 30), 31)}


def _signal_from(info: gdb.Value) -> Signal:
    code, fields = int(info["si_code"]), info["_sifields"]
    detail = fields["_sigfault"]["si_addr"] if code > 0 else fields["_kill"]["si_pid"]
    return Signal(int(info["si_signo"]), code, debugger.as_address(detail))


class Thread(program.Thread):
    def __init__(self, sites: Sites, thread: gdb.InferiorThread) -> None:
        pid, lwp, tid = thread.ptid
        super().__init__(thread.num, pid, lwp or tid, thread)
        self._sites, self._program = sites, sites.program
        self.has_stopped_last = thread is gdb.selected_thread()

    def _register(self, name: str) -> int | None:
        with contextlib.suppress(gdb.error, ValueError):
            debugger.switch_to(self.handle)
            return debugger.as_address(gdb.newest_frame().read_register(name))
        return None

    def ids(self) -> tuple[int, int]:
        with contextlib.suppress(RuntimeError):
            return debugger.as_number(self.handle.handle()), self.lwp
        # There is no libthread_db, as from outside a container.
        is_x86_64 = self._program.machine == EM_X86_64
        pthread = self._register("fs_base") if is_x86_64 else None
        return pthread or 0, self._program.inner_id(self.lwp)

    def registers(self) -> Registers:
        if self._program.machine not in _REGISTERS:
            return Registers({})
        names, pointer_names = _REGISTERS[self._program.machine]
        numbered = [*enumerate(names), _FLAGS[self._program.machine]]
        values = ((number, self._register(name)) for number, name in numbered)
        known = {number: value for number, value in values if value is not None}
        pointer = next(filter(None, map(self._register, pointer_names)), 0)
        return Registers(known, pointer, self._call())

    def frame_registers(self, frame: Frame) -> dict[int, int]:
        names, found = _REGISTERS[self._program.machine][0], {}
        debugger.switch_to(self.handle)
        for number in _PRESERVED[self._program.machine]:
            with contextlib.suppress(gdb.error):
                value = frame.handle.read_register(names[number])
                found[number] = debugger.as_address(value)
        return found

    def _call(self) -> int | None:
        """Return what only x86-64 keeps apart: the system call that it is in."""
        number = self._register("orig_rax")
        return number if number is not None and number < 1 << 31 else None

    def signal(self) -> Signal | None:
        with contextlib.suppress(gdb.error):
            debugger.switch_to(self.handle)
            info = gdb.convenience_variable("_siginfo")
            return None if info is None else _signal_from(info)
        return None

    def last_signal(self, names: dict[int, str]) -> int:
        debugger.switch_to(self.handle)
        if self._program.core is not None:
            value = gdb.convenience_variable("_exitsignal")
            return 0 if value is None else int(value)
        told = debugger.run("info program")
        match = re.search(r"stopped (?:at|with) signal (\w+)", told)
        return next((n for n, name in names.items() if match and name == match[1]), 0)

    def held_signal(self) -> Signal | None:
        with contextlib.suppress(gdb.error):
            if held_signal.is_watched():
                info = held_signal.signal_info(self._program.inner_id(self.lwp))
                return None if info is None else _signal_from(info)
        return None

    def unwind(self) -> Iterator[Frame]:
        return frames.unwind(self._sites, self.handle)

    def pending_growth(self, frame: Frame) -> int:
        # PowerPC moves its stack pointer with a store, so a fault leaves it unmoved.
        if not debugger.architecture().startswith("powerpc"):
            return 0
        with contextlib.suppress(gdb.error):
            text = frame.handle.architecture().disassemble(frame.handle.pc())[0]["asm"]
            if match := re.match(r"st[wd]u\s+r1,-(\d+)\(r1\)", text):
                return int(match[1])
            if match := re.match(r"st[wd]ux\s+r1,r1,(r\d+)", text):
                step = frame.handle.read_register(match[1])
                return -int(step) % (1 << 8 * int(step.type.sizeof))
        return 0

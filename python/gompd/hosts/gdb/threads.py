# What gdb knows of a thread: its ids, its registers and its last signal.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator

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
# The number, the result and four arguments of a system call, and the program counter.
_OF_CALL = {EM_X86_64: (0, 1, 4, 5, 10, 16), EM_AARCH64: (0, 1, 2, 3, 8, 32)}
# Only x86-64 keeps the number of the system call apart.  Outside one it is negative.
_SYSTEM_CALL, _NO_CALL = "orig_rax", 1 << 31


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

    def _read(
        self, names: Iterable[str], frame: gdb.Frame | None = None
    ) -> dict[str, int]:
        """Return those of the registers NAMES that FRAME, or the newest, has."""
        found, mask = {}, (1 << 8 * debugger.pointer_size()) - 1
        with contextlib.suppress(gdb.error):
            debugger.switch_to(self.handle)
            frame = frame or gdb.newest_frame()
            for name in names:
                # This runs for each register of each thread, and "with" is slower.
                try:  # noqa: SIM105
                    found[name] = int(frame.read_register(name)) & mask
                except (gdb.error, ValueError):
                    pass
        return found

    def ids(self) -> tuple[int, int]:
        with contextlib.suppress(RuntimeError):
            return debugger.as_number(self.handle.handle()), self.lwp
        # There is no libthread_db, as from outside a container.
        is_x86_64 = self._program.machine == EM_X86_64
        pthread = self._read(["fs_base"]).get("fs_base") if is_x86_64 else None
        return pthread or 0, self._program.inner_id(self.lwp)

    def registers(self) -> Registers:
        return self._registers(only_call=False)

    def call_registers(self) -> Registers:
        return self._registers(only_call=True)

    def _registers(self, only_call: bool) -> Registers:
        if (machine := self._program.machine) not in _REGISTERS:
            return Registers({})
        names, pointer_names = _REGISTERS[machine]
        if only_call:
            numbered = {number: names[number] for number in _OF_CALL[machine]}
        else:
            numbered = dict([*enumerate(names), _FLAGS[machine]])
        found = self._read([*numbered.values(), *pointer_names, _SYSTEM_CALL])
        known = {n: found[name] for n, name in numbered.items() if name in found}
        pointer = next(filter(None, map(found.get, pointer_names)), 0)
        call = found.get(_SYSTEM_CALL, _NO_CALL)
        return Registers(known, pointer, call if call < _NO_CALL else None)

    def frame_registers(self, frame: Frame) -> dict[int, int]:
        names = _REGISTERS[self._program.machine][0]
        numbers = {names[n]: n for n in _PRESERVED[self._program.machine]}
        found = self._read(numbers, frame.handle)
        return {numbers[name]: value for name, value in found.items()}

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


class Running(Thread):
    """THREAD, which is stopped now, for a time when gdb cannot look at it."""

    def __init__(self, thread: Thread) -> None:
        super().__init__(thread._sites, thread.handle)
        self.has_stopped_last, self.is_running = False, True
        self._ids, self._pointer = thread.ids(), thread.registers().thread_pointer

    def ids(self) -> tuple[int, int]:
        return self._ids

    def registers(self) -> Registers:
        return Registers({}, self._pointer)

    call_registers = registers

    def unwind(self) -> Iterator[Frame]:
        return iter(())

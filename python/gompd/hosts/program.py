# What each host tells of a stopped program, before OpenMP comes into it.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections import namedtuple
from collections.abc import Iterator, Sequence

from gompd import elf, proc, runtime_symbols
from gompd.dump import Dump
from gompd.model import code
from gompd.model.code import Frame, Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

# A function by its declared NAME.  If it is inlined, FILE and LINE have the call.
Function = namedtuple("Function", "name file line")
# A call or a jump.  NAME and TARGET are of the function that it goes to, if any.
Branch = namedtuple("Branch", "address is_call name target")
# From a siginfo_t.  DETAIL is the address of a fault, or else the sender.
Signal = namedtuple("Signal", "number code detail")
# VALUES has the general registers that are known, by DWARF's numbers.  SYSTEM_CALL
# is None where the machine does not keep the call that a thread is in.
Registers = namedtuple(
    "Registers", "values thread_pointer system_call", defaults=(0, None)
)

EM_X86_64, EM_AARCH64 = 62, 183
STACK_POINTERS = {EM_X86_64: 7, EM_AARCH64: 31}
PROGRAM_COUNTERS = {EM_X86_64: 16, EM_AARCH64: 32}

# Where native/watch.c has the thread and the signal that it holds back.
HELD_SIGNAL = "gompd_caught_lwp", "gompd_caught_signal"
_CAUGHT_END = "gompd_caught_end"

# Intel's runtime is a relative of LLVM's, and differs by its name.
_NAME_OF_INTEL = "libiomp"


class Thread(code.NativeThread):
    # The program stopped or died in this thread.
    has_stopped_last = False

    def ids(self) -> tuple[int, int]:
        """Return the pthread_t, or 0, and the LWP, as the thread knows them."""
        raise NotImplementedError

    def registers(self) -> Registers:
        raise NotImplementedError

    def call_registers(self) -> Registers:
        """Likewise, but those that describe a system call will do."""
        return self.registers()

    def signal(self) -> Signal | None:
        """Return the signal that it stopped for, if the host has such details."""
        raise NotImplementedError

    def last_signal(self, names: dict[int, str]) -> int:
        """Return that signal's number where there are none, if it is among NAMES."""
        raise NotImplementedError

    def held_signal(self) -> Signal | None:
        """Return the signal that native/watch.c holds back from ending it."""
        raise NotImplementedError

    def unwind(self) -> Iterator[Frame]:
        """Yield its frames, newest first, without those that hold a signal back."""
        raise NotImplementedError

    def frame_registers(self, frame: Frame) -> dict[int, int]:
        """Return those that a call preserves, with the stack pointer, in FRAME."""
        raise NotImplementedError

    def pending_growth(self, frame: Frame) -> int:
        """Return the bytes that FRAME's next instruction would add to the stack."""
        return 0


class Program:
    """Its files and memory.  An object lasts no longer than those files are loaded."""

    path: str
    pid: int
    pointer_size: int
    # ELF's number for it, or 0.
    machine: int
    # The core file or the copy that is read, if any.
    core: Dump | None
    # Whether /proc describes the process.
    is_live: bool
    has_sysroot: bool
    is_sparc = False

    def threads(self) -> Sequence[Thread]:
        raise NotImplementedError

    def read_word(self, address: int) -> int | None:
        raise NotImplementedError

    def is_mapped(self, address: int) -> bool:
        raise NotImplementedError

    def modules(self) -> Sequence[Module]:
        raise NotImplementedError

    def module_at(self, address: int) -> Module | None:
        raise NotImplementedError

    def missing_libraries(self) -> list[str]:
        """Return the libraries that the process has loaded and the host has not."""
        raise NotImplementedError

    def was_replaced(self, module: Module) -> bool:
        """Tell whether MODULE's file is another build than the loaded one."""
        raise NotImplementedError

    def load_bias(self, module: Module) -> int | None:
        """Return what the loader has added to the addresses in MODULE's file."""
        raise NotImplementedError

    def has_build_id(self, module: Module) -> bool:
        raise NotImplementedError

    def runs_unloaded_code(self) -> bool:
        """Tell whether a thread, but for the main one, has lost the code it was in."""
        raise NotImplementedError

    def is_static(self) -> bool:
        raise NotImplementedError

    def symbol_at(self, address: int) -> tuple[str, int] | None:
        """Return the linker symbol that covers ADDRESS, and the offset into it."""
        raise NotImplementedError

    def address_of(self, name: str) -> int | None:
        raise NotImplementedError

    def defining(self, function: str) -> list[Module]:
        raise NotImplementedError

    def layouts(self) -> list[int]:
        """Return the address of the layout table of each runtime that has one."""
        raise NotImplementedError

    def line_at(self, address: int) -> tuple[str, int]:
        raise NotImplementedError

    def directive_line(self, function: int) -> tuple[str, int]:
        """Return the file and line of the construct that was outlined as FUNCTION."""
        raise NotImplementedError

    def functions_at(self, address: int) -> list[Function]:
        """Return the functions inlined at ADDRESS, then the one that holds them."""
        raise NotImplementedError

    def branches(self, address: int) -> list[Branch]:
        """Return the jumps of the function at ADDRESS, and perhaps its calls."""
        raise NotImplementedError

    def calls(self, address: int) -> list[Branch]:
        return [branch for branch in self.branches(address) if branch.is_call]

    def branch_over(self, address: int) -> Branch | None:
        """Return the direct call or jump that has a byte at ADDRESS."""
        raise NotImplementedError

    def read(self, address: int, size: int) -> bytes:
        """Return the SIZE bytes at ADDRESS, or nothing if any cannot be read."""
        step, skipped = self.pointer_size, address % self.pointer_size
        found = map(self.read_word, range(address - skipped, address + size, step))
        data = b""
        for word in found:
            if word is None:
                return b""
            data += word.to_bytes(step, self.byte_order)
        return data[skipped : skipped + size]

    @functools.cached_property
    def byte_order(self) -> Literal["little", "big"]:
        with contextlib.suppress(OSError, elf.NotElf), elf.File(self.path) as image:
            return "big" if image.read(5, 1) == b"\2" else "little"
        return sys.byteorder

    def inner_id(self, lwp: int) -> int:
        """Return how the process, in its PID namespace, knows its thread LWP."""
        return proc.inner_id(self.pid, lwp) if self.is_live else lwp

    @functools.cached_property
    def our_runtimes(self) -> list[Module]:
        return [module for module in map(self.module_at, self.layouts()) if module]

    @functools.cached_property
    def runtimes(self) -> list[Module]:
        """Return the modules that hold an OpenMP runtime of any make."""
        others = sorted(self.defining(runtime_symbols.ANCHOR), key=lambda m: m.path)
        return [*dict.fromkeys([*self.our_runtimes, *others])]

    def file_of(self, module: Module) -> str:
        return module.path

    def imports(self, module: Module, name: str) -> bool | None:
        """Tell whether MODULE takes NAME from a library, if its file can be read."""
        path = self.file_of(module)
        with contextlib.suppress(OSError, elf.NotElf), elf.File(path) as file:
            return bool(file.import_slots((name.encode(),)))
        return None

    def address_in(self, runtime: Module, name: str) -> int | None:
        """Return where RUNTIME itself defines NAME, in its newest version."""
        raise NotImplementedError

    @functools.cached_property
    def unpatched(self) -> list[int]:
        """Return the anchor of each libgomp that is not ours."""
        anchors = (
            self.address_in(module, runtime_symbols.ANCHOR)
            for module in self.runtimes
            if module not in self.our_runtimes and self.maker_of(module) == "GCC"
        )
        return [anchor for anchor in anchors if anchor]

    def look_up(self, runtime: int, name: str) -> int | None:
        """Return the address of NAME for RUNTIME: a layout table, or an anchor."""
        is_own = runtime in self.unpatched or name.startswith("GOMP_parallel")
        is_own &= name != _CAUGHT_END
        module = self.module_at(runtime) if is_own else None
        if module is not None and name.startswith(runtime_symbols.PREFIXES):
            return self.address_in(module, name)
        if name == runtime_symbols.LAYOUT:
            return runtime or None
        return self.address_of(name)

    def maker_of(self, runtime: Module) -> str:
        """Return "GCC", "LLVM" or "Intel"."""
        if runtime in self.our_runtimes or runtime not in self.defining(
            runtime_symbols.MARK_OF_LLVM
        ):
            return "GCC"
        name = os.path.basename(os.path.realpath(runtime.path))
        return "Intel" if name.startswith(_NAME_OF_INTEL) else "LLVM"

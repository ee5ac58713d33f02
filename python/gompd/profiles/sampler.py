# Sampling one process, through its libraries' coming and going.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import ctypes
import errno
import functools
import os
import time
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p

import gompd
from gompd import CannotLook, elf, proc, runtime_symbols
from gompd.binding import profile as binding
from gompd.conditions import Conditions
from gompd.hosts import refusals
from gompd.hosts.native import library
from gompd.hosts.native.running import Running
from gompd.looks import subjects
from gompd.model.profile import Profile
from gompd.model.rows import Finding

MAX_RATE = 10000
# Each opening of the process keeps some memory.
_MAX_OPENINGS, _MAX_FAILURES = 64, 16
_MAX_SECONDS_UNCHECKED = 30
# A library that has just been mapped may not have been relocated yet.
_LOADING_SECONDS = 1

_SIGNATURES = {
    "new": (c_void_p, c_int, c_bool, c_double),
    "use": (c_size_t, c_void_p, c_void_p, c_void_p),
    "restart": (c_void_p, c_void_p),
    "flush": (None, c_void_p),
    "run": (c_int, c_void_p, c_double),
}


@functools.lru_cache(maxsize=None)
def load() -> ctypes.CDLL:
    if os.uname().machine != "x86_64":
        raise CannotLook('sampling works only on x86-64; "gompd why" works here too.')
    if (loaded := library.load()) is None:
        raise CannotLook(
            "sampling needs elfutils' libdw, and gompd was built without it or cannot "
            "load it; install libdw-dev, and build gompd by itself, outside GCC's tree."
        )
    for name, (result, *arguments) in _SIGNATURES.items():
        routine = getattr(loaded, f"gompd_sampler_{name}")
        routine.restype, routine.argtypes = result, arguments
    return loaded


class Sampler:
    """Samples PID, which may still be loading if IS_NEW.  RATE 0 is the default."""

    def __init__(self, pid: int, is_new: bool, rate: float) -> None:
        self.pid, self._library = pid, load()
        is_child = pid in proc.children(os.getpid())
        self._handle = self._library.gompd_sampler_new(pid, is_child, rate)
        self._birth = proc.birth(pid)
        self.process: Running | None = None
        self._profile = c_void_p()
        self._code_size, self._is_open = "", False
        self._openings = self._failures = 0
        self._opened = self._started = self._checked = 0.0
        # Until then, each slice opens the process anew.
        self._settled = time.monotonic() + _LOADING_SECONDS * is_new
        self._warnings: tuple[Conditions | None, list[Finding]] = None, []

    def has_ended(self) -> bool:
        return self._birth is None or proc.birth(self.pid) != self._birth

    def _size_of_code(self) -> str:
        return proc.fields(f"{proc.live_dir(self.pid)}/status").get("VmLib", "")

    def _open(self) -> Running | None:
        home = proc.live_dir(self.pid)
        if elf.differ_in_machine(f"{home}/exe", f"{gompd.runtime_dir}/libgomp.so.1"):
            raise CannotLook(
                f'process {self.pid} is no 64-bit program; use "gompd why".'
            )
        try:
            return Running(self.pid, subjects.root_of(home))
        except PermissionError:
            raise proc.refusal(self.pid) from None
        except (OSError, library.Unreadable):
            return None

    def open(self) -> bool:
        """Take in the process as it is now.  Tell whether it has a runtime to read."""
        code_size, symbols = self._size_of_code(), runtime_symbols.of_process(self.pid)
        process = self._open() if symbols else None
        if process is None:
            return False
        self._openings, self._opened = self._openings + 1, time.monotonic()
        texts = (c_char_p * (len(symbols) + 1))(*map(str.encode, symbols))
        look = process.host.look.handle
        if not self._library.gompd_sampler_use(self._handle, look, texts):
            self._failures += 1
            if self._failures > _MAX_FAILURES and not self._is_open:
                raise CannotLook(refusals.why_none(process.host))
            return False
        self.process, self._code_size = process, code_size
        if not self._is_open:
            self._is_open, self._warnings = True, (None, [])
            self.restart()
        return True

    def why_not(self) -> CannotLook:
        """Return why the process cannot be opened."""
        process = self._open()
        if process is None:
            return CannotLook(f"process {self.pid} has ended.")
        return CannotLook(refusals.why_none(process.host))

    def restart(self) -> None:
        """Forget the samples so far."""
        self._profile = c_void_p(self._library.gompd_sampler_restart(self._handle))
        self._started = self._checked = time.monotonic()

    def _check_setup(self) -> None:
        assert self.process is not None
        code_size, warnings = self._size_of_code(), self.process.warnings()
        # Of a process that is ending, half may have been read.
        if code_size and self._size_of_code() == code_size and not self.has_ended():
            self._warnings = warnings
        self._checked = time.monotonic()

    def run(self, seconds: float) -> None:
        """Sample for about that long.  After an exec, all begins anew."""
        is_changed = self._size_of_code() != self._code_size
        is_due = (
            is_changed or self._opened < self._settled
        ) and self._openings < _MAX_OPENINGS
        if is_changed:
            self._settled = time.monotonic() + _LOADING_SECONDS
        if (is_due or not self._is_open) and not self.open() and not self._is_open:
            time.sleep(min(seconds, 0.02))
            return
        status = self._library.gompd_sampler_run(self._handle, seconds)
        if status == errno.ESTALE:
            self._is_open = False
        elif status in (errno.EPERM, errno.EACCES) and not proc.tracer(self.pid):
            raise proc.refusal(self.pid)
        elif time.monotonic() - self._checked >= min(
            self._checked - self._started, _MAX_SECONDS_UNCHECKED
        ):
            # The program may end at any time, and then nothing can be asked.
            self._check_setup()

    def samples(self) -> int:
        return binding.count_samples(self._library, self._profile)

    def profile(self) -> Profile:
        if self.process is None:
            return Profile()
        if self._is_open and not self.has_ended():
            self._library.gompd_sampler_flush(self._handle)
            with contextlib.suppress(OSError):
                self._check_setup()
        profile = binding.read(self._library, self._profile)
        profile.pid, profile.program = self.pid, self.process.program
        profile.conditions, profile.warnings = self._warnings
        return profile

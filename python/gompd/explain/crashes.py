# The words for a crash and for a stack overflow.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd import words
from gompd.explain import backtrace
from gompd.explain.participants import Account, in_place, threads_in
from gompd.explain.phrases import Narrator, who
from gompd.model import positions
from gompd.model.rows import Finding, Thread

_CRASH_FRAMES = 24
_SIGNAL_MEANINGS = {
    "SIGSEGV": "invalid memory access",
    "SIGBUS": "bus error",
    "SIGFPE": "arithmetic error",
    "SIGILL": "illegal instruction",
    "SIGABRT": "abort",
    "SIGSYS": "forbidden system call",
}
# Below this, an address is a null pointer with an offset.
_NULL_PAGE = 4096
_INFERRED_SIZE = (
    "  The size is inferred from the memory map; the runtime does not tell it."
)


def _crash_details(narrator: Narrator, thread: Thread) -> list[str]:
    process = narrator.process
    lines = backtrace.lines(process, backtrace.entries(process, thread), _CRASH_FRAMES)
    return [f"  {line}" for line in lines]


def crash(narrator: Narrator, finding: Finding) -> Account:
    thread = threads_in(finding.causes)[0]
    crash = thread.native.crash if thread.native else None
    name = crash.name if crash else f"signal {finding.value}"
    address = crash.address if crash else None
    meaning = _SIGNAL_MEANINGS.get(name, "fatal signal")
    if address is not None:
        meaning = "null pointer" if address < _NULL_PAGE else meaning
        meaning += f", address {address:#x}"
    cure = (
        'open the program in "gompd gdb"; "omp up" then moves along this stack, '
        'and "print" shows the variables of each frame.'
    )
    if name == "SIGABRT" and positions.is_throwing(narrator.process, thread):
        meaning = "uncaught C++ exception"
        if thread.task is not None and thread.task.function:
            cure = (
                "an exception cannot leave a parallel region or a task. Catch it "
                "inside, keep it in a std::exception_ptr, and rethrow it afterwards."
            )
    message = (
        f"Crash: {who([thread])} got {name} ({meaning}){in_place(narrator, [thread])}."
    )
    details = _crash_details(narrator, thread)
    if crash and crash.is_at_protected_page and narrator.process.is_core_from_gdb:
        details.append(
            "  gdb made this core before the signal was delivered; "
            "it is no crash if a handler would have dealt with it."
        )
    return Account(message, details, cure)


def stack_overflow(narrator: Narrator, finding: Finding) -> Account:
    thread = threads_in(finding.causes)[0]
    crash = thread.native.crash if thread.native else None
    limit, details = max(finding.limit, 0), _crash_details(narrator, thread)
    if not limit and thread.is_worker and thread.native is not None:
        limit = narrator.process.mapped_stack_size(thread.native)
        details += [_INFERRED_SIZE] * bool(limit)
    size = f" of {words.byte_size(limit)}" if limit else ""
    fault = (
        f"; the fault at {crash.address:#x} lies past its end"
        if crash and crash.address
        else ""
    )
    message = (
        f"Stack overflow: {who([thread])} ran out of its stack{size}"
        f"{in_place(narrator, [thread])}{fault}."
    )
    if thread.is_worker:
        how = (
            f"try OMP_STACKSIZE={max(8, 8 * limit >> 20)}M"
            if limit
            else "OMP_STACKSIZE"
        )
        setting = f"give the workers more stack ({how})"
    elif thread.native is not None and thread.native.lwp == thread.native.pid:
        setting = 'raise "ulimit -s" (OMP_STACKSIZE does not apply to the main thread)'
    else:
        setting = (
            "give this thread a larger stack where the program creates it "
            "(OMP_STACKSIZE applies only to workers)"
        )
    cure = f"{setting}, move large local arrays to the heap, or bound the recursion."
    return Account(message, details, cure)

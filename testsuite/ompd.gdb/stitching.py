# Runs in gdb: step the primary thread through constructs.c, and ask both threads.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import re

from as_user import check

import gdb

# The frames of constructs and their callers come once each, and in this order.
TO_MAIN = re.compile(
    r"(?:(?!.* constructs \(| main \().*\n)+#\d+ +constructs \(.*\n#\d+ +main \(.*\n"
)
ACROSS_THREADS = re.compile(r"started that region:\n#\d+ +constructs \(")


def run(command):
    return gdb.execute(command, to_string=True)


def backtrace(thread):
    run(f"thread {thread}")
    return run("omp backtrace")


def changes_of_the_stack():
    """Step to the end of constructs (), and yield wherever the stack pointer moves."""
    end, last = gdb.newest_frame().older().pc(), None
    while (frame := gdb.newest_frame()).pc() != end:
        pointer = int(frame.read_register("sp"))
        if pointer != last:
            yield run("x/i $pc")
        last = pointer
        run("thread 1")
        run("stepi")


for command in "break constructs", "run", "continue", "delete":
    run(command)

primary, worker = [], []
for place in changes_of_the_stack():
    primary.append((place, backtrace(1)))
    text = backtrace(2)
    if "OpenMP 1/2" in text:
        worker.append((place, text))

wrong = [place + text for place, text in primary if not TO_MAIN.fullmatch(text)]
check("the primary's stack ends in main", primary and not wrong, "".join(wrong))
wrong = [
    place + text
    for place, text in worker
    if not (TO_MAIN.fullmatch(text) and ACROSS_THREADS.search(text))
]
check("so does the worker's", worker and not wrong, "".join(wrong))
for construct in "parallel region", "teams region", "target region", "task":
    reached = any(f"[{construct} at line" in text for _, text in primary)
    check(f"a {construct} is stepped through", reached)

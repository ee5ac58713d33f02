# The programs whose hangs involve more than OpenMP, on both runtimes.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import tempfile

from as_user import (
    GDB_ALONE,
    LEVELS,
    QUIET,
    SCENARIOS,
    at,
    build,
    check,
    execute,
    family,
    gompd,
    has_libdw,
    shows,
    write_source,
)
from as_user import why_with_status as why
from hanging import OURS, STUCK, SYSTEM, from_core, hanging, has_kinds


def patterns(source, sees_inlined=True):
    def line(text, after=""):
        return at(f"waits/{source}", text, after)

    if source == "mutex-cycle.cc":
        return (
            "Thread 1 holds cache_mutex, waits for history_mutex .*" + line("inner"),
            # gdb 18 writes the threads into a core in another order.
            "Thread [25] holds history_mutex, waits for cache_mutex",
        )
    if source == "static-guard.cc":
        return (
            r"\(OpenMP 1-2 of 3\) wait for the initialisation of scale .*"
            + line("scale ="),
            r"\(OpenMP 0/3\) runs the initialisation of scale, waits at the end",
        )
    if source == "recursive-io.f90":
        nested = (
            f"I/O at {line('odd cell')} is inside the I/O at {line('print *, flux')}"
        )
        return (
            "waits for Fortran unit 6, which it holds itself",
            nested if sees_inlined else line("odd cell"),
        )
    if source == "loader-lock.c":
        return (
            r"\(OpenMP 1/2\) waits for the loader's lock in dlopen .*"
            + line("libm.so"),
            r"\(OpenMP 0/2\) holds the loader's lock.*\n.*from dlopen, from main",
        )
    if source == "handler-needs-lock.c":
        return (
            rf"\ACrash: .*SIGSEGV \(null pointer.* in append at {line('*journal =')}",
            "^Deadlock: .*handler for SIGSEGV for journal_mutex",
            "on_crash at " + line("pthread_mutex_lock", "on_crash"),
        )
    return (
        "log_mutex is held by a thread that stayed in the parent",
        "write_log at " + line("pthread_mutex_lock"),
    )


KINDS = {
    "mutex-cycle.cc": ["lock-cycle"],
    "static-guard.cc": ["abandoned-lock"],
    "recursive-io.f90": ["lock-cycle"],
    "loader-lock.c": ["abandoned-lock"],
    "handler-needs-lock.c": ["crash", "lock-cycle"],
    "fork-with-mutex.c": ["forked-child"],
}

for level in LEVELS:
    plugin = "-DPLUGIN", "-fPIC", "-shared"
    build("waits/loader-lock.c", level, *plugin, name="plugin.so")
    for source, kinds in KINDS.items():
        if not (program := build(f"waits/{source}", level)):
            continue
        for runtime, start in ("ours", OURS), ("the system's", SYSTEM):
            name = f"{source} {level} on {runtime}"
            # gdb skips the debug information of a region whose parent is inlined.
            wanted = patterns(source, has_libdw() or level == "-O0")
            with hanging(*start, program, until=STUCK) as (pid, text):
                hung = family(pid)[-1]
                child = [rf"\ADeadlock in process {hung} "] * (hung != pid)
                shows(name, text, STUCK, *wanted, *child, never=["idle"])
                has_kinds(name, hung, *kinds)
                if (level == "-O2") == (start == OURS):
                    shows(
                        f"{name}, from a core", from_core(program, hung), STUCK, *wanted
                    )
                elif start == OURS:
                    shows(f"{name}, by gdb", why(pid, env=GDB_ALONE), STUCK, *wanted)

# The watcher finds each by itself, in a child too.
for source in KINDS:
    if program := build(f"waits/{source}", "-O2"):
        directory = tempfile.mkdtemp(dir=".")
        result = gompd(
            "run", "--report", directory, "--kill-if-stuck", program, env=QUIET
        )
        text = why(directory)
        shows(
            f"{source}, watched",
            text + result.stderr,
            STUCK,
            "killed the job",
            patterns(source)[0].replace(r"\A", "^"),
        )

# With each cure applied as it is printed, the program ends with this status.
CURES = {
    "mutex-cycle.cc": (
        0,
        "(history_mutex, cache_mutex)",
        "(cache_mutex, history_mutex)",
    ),
    "static-guard.cc": (0, "weight (omp_get_thread_num ())", "omp_get_thread_num ()"),
    "recursive-io.f90": (
        0,
        "print *, flux(i)",
        "block; real :: f; f = flux(i); print *, f; end block",
    ),
    "handler-needs-lock.c": (139, "pthread_mutex_lock (&journal_mutex);", ""),
    "fork-with-mutex.c": (0, "usleep (100000);", "usleep (100000); write_log (0);"),
}
for source, (status, old, new) in CURES.items():
    text = (SCENARIOS / "waits" / source).read_text().replace(old, new, 1)
    if program := build(write_source(f"cured-{source}", text)):
        result = execute(program)
        check(f"{source}, cured", result.returncode == status, result)

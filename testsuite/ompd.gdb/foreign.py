# Programs that we did not build give the same output, and show their teams, on our
# libgomp and on the system's.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import glob
import os
import shutil
import signal

from as_user import (
    GOMPD,
    check,
    execute,
    in_gdb,
    running,
    shows,
    unsupported,
    wait_until,
    why_json,
)

TWO = {"OMP_NUM_THREADS": "2", "MAGICK_THREAD_LIMIT": "2"}


def try_on_our_runtime(name, command, module):
    plain = execute(*command, env=TWO)
    ours = execute(GOMPD, "run", *command, env=TWO)
    check(
        f"{name} gives the same output",
        plain.returncode == 0
        and plain.stdout
        and vars(plain) | {"args": 0} == vars(ours) | {"args": 0},
        f"{plain}\n{ours}",
    )
    *_, threads, stack = in_gdb(
        ["--args", *command],
        "catch omp thread begin if $_thread == 2",
        "run",
        "delete",
        "omp step",
        "info omp threads",
        "omp backtrace",
        env=TWO,
    )
    shows(f"{name} has a team at work", threads, rf"^\*.* 1 +work_parallel .*{module}")
    shows(
        f"{name} has one stack", stack, r"Thread 1 \(OpenMP 0/2\) started that region"
    )


def meet_at_work(name, command, module):
    """Stop COMMAND, which gompd has not started, until a team of two is in MODULE."""
    reports = []

    def is_at_work():
        process.send_signal(signal.SIGSTOP)
        reports.append(why_json(process.pid))
        places = [
            (thread["thread_num"], module in (thread["location"]["module"] or ""))
            for thread in reports[-1].get("threads", ())
            if thread["state"] == "work_parallel" and thread["location"]
        ]
        if places == [(0, True), (1, True)]:
            return True
        process.send_signal(signal.SIGCONT)
        return process.poll() is not None

    with running(*command, env=TWO) as process:
        wait_until(is_at_work)
        commands = "info omp regions", "omp thread 1", "omp backtrace"
        regions, _, stack = in_gdb(process.pid, *commands)
    name += " on the system's libgomp"
    check(
        f"{name} is never stuck",
        not any(finding["stuck"] for each in reports for finding in each["findings"])
        and [runtime["patched"] for runtime in reports[-1]["runtimes"]] == [False],
        reports,
    )
    shows(f"{name} has a team", regions, r"parallel region.*\n +level 1, 2 threads")
    starter = rf"Thread 1 \(OpenMP 0/2\) started that region:\n#\d+ +\w+ .*{module}"
    # OpenBLAS has kernels in assembler, which nothing can unwind.
    lost = r"is missing: Thread 1 \(OpenMP 0/2\) cannot be unwound"
    is_in_kernel = "_kernel" in (
        reports[-1]["threads"][0]["location"]["function"] or ""
    )
    shows(
        f"{name} has one stack", stack, f"{starter}|{lost}" if is_in_kernel else starter
    )


convert = shutil.which("convert-im6.q16")
if convert is None:
    unsupported("needs Debian's imagemagick")
else:
    # It gives a picture with few rows to one thread.
    swirl = ["-size", "100x15000", "gradient:red-blue", "-swirl", "90"]
    try_on_our_runtime(
        "ImageMagick", [convert, *swirl, "-format", "%#", "info:"], "Magick"
    )
    meet_at_work("ImageMagick", [convert, *swirl, *swirl[-2:] * 200, "null:"], "Magick")

MULTIPLY = """
import ctypes, hashlib, sys
n = 300
a = (ctypes.c_double * n**2)(*(i % 17 / 7 for i in range(n**2)))
c = type(a)()
one, zero = ctypes.c_double(1), ctypes.c_double(0)
blas = ctypes.CDLL(sys.argv[1])
for _ in range(int(sys.argv[2])):
    blas.cblas_dgemm(101, 111, 111, n, n, n, one, a, n, a, n, zero, c, n)
print(hashlib.sha256(c).hexdigest())
"""
libraries = glob.glob("/usr/lib/*/openblas-openmp/libopenblas.so.0")
if not libraries or len(os.sched_getaffinity(0)) < 2:
    unsupported("needs Debian's libopenblas0-openmp, and two CPUs")
else:
    command = ["/usr/bin/python3", "-c", MULTIPLY, libraries[0]]
    try_on_our_runtime("OpenBLAS from Python", [*command, "1"], "openblas")
    meet_at_work("OpenBLAS", [*command, "100000"], "openblas")

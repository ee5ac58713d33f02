# Programs that we did not build give the same output, and show their teams.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import glob
import os
import shutil

from as_user import GOMPD, check, execute, in_gdb, shows, unsupported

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


convert = shutil.which("convert-im6.q16")
if convert is None:
    unsupported("needs Debian's imagemagick")
else:
    # It gives a picture with few rows to one thread.
    swirl = ["-size", "100x15000", "gradient:red-blue", "-swirl", "90"]
    try_on_our_runtime(
        "ImageMagick", [convert, *swirl, "-format", "%#", "info:"], "Magick"
    )

MULTIPLY = """
import ctypes, hashlib, sys
n = 300
a = (ctypes.c_double * n**2)(*(i % 17 / 7 for i in range(n**2)))
c = type(a)()
one, zero = ctypes.c_double(1), ctypes.c_double(0)
blas = ctypes.CDLL(sys.argv[1])
blas.cblas_dgemm(101, 111, 111, n, n, n, one, a, n, a, n, zero, c, n)
print(hashlib.sha256(c).hexdigest())
"""
libraries = glob.glob("/usr/lib/*/openblas-openmp/libopenblas.so.0")
if not libraries or len(os.sched_getaffinity(0)) < 2:
    unsupported("needs Debian's libopenblas0-openmp, and two CPUs")
else:
    command = ["/usr/bin/python3", "-c", MULTIPLY, libraries[0]]
    try_on_our_runtime("OpenBLAS from Python", command, "openblas")

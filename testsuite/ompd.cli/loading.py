# A look at a program that has only just been started.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import platform
import sys
from pathlib import Path

from as_user import (
    GOMPD,
    RUNTIME_DIR,
    build,
    execute,
    hung,
    running,
    settle,
    shows,
    unsupported,
    why_with_status,
)

PROGRAM = build("lock-cycle.c", "-O2")
PACKAGES = str(Path(GOMPD).parents[1] / "gdb-python")
# The loader waits for ever to open this.
os.mkfifo("pipe.so")

stages = {"before any library": "./pipe.so"}
if platform.machine() in ("x86_64", "aarch64"):
    stages["before libgomp is relocated"] = f"{RUNTIME_DIR}/libgomp.so.1:./pipe.so"
else:
    unsupported("the loader's code is recognised only on x86-64 and AArch64")

for stage, preload in stages.items():
    with running(PROGRAM, env={"LD_PRELOAD": preload}) as process:
        settle(process.pid)
        for host, env in ("the default host", {}), ("gdb", {"GOMPD_HOST": "gdb"}):
            text = why_with_status(process.pid, env=env)
            shows(f"{stage}, with {host}", text, "still loading", "^status 2")
os.unlink("pipe.so")

# As if libgomp were loaded between the search for it and the stop.
LATE = f"""
import sys
sys.path.insert(0, {PACKAGES!r})
from gompd import cli, runtime_symbols
real, answers = runtime_symbols.of_process, [[]]
runtime_symbols.of_process = lambda pid: answers.pop() if answers else real(pid)
cli.main(*sys.argv[1:])
"""
TO_RUNTIME = os.path.relpath(RUNTIME_DIR, Path(GOMPD).parent)
START = sys.executable, "-c", LATE, GOMPD, TO_RUNTIME, "", "default", "default"
with hung(PROGRAM) as pid:
    done = execute(*START, "why", str(pid))
shows("loaded just before the stop", done.stdout + done.stderr, "holds checking_lock")

# As if Python, which "gompd run" begins as, had become the program after the copy.
AFTER_EXEC = f"""
import sys, types
sys.path.insert(0, {PACKAGES!r})
from gompd import interpreter
from gompd.hosts import python_threads
interpreter.view = lambda *_: sys.exit("py-spy is run")
python = types.SimpleNamespace(
    is_live=True, core=True, pid=int(sys.argv[1]), address_of=lambda _: 0x1000
)
print("threads:", python_threads.describe(python, [], None).threads)
"""
with hung(PROGRAM) as pid:
    done = execute(sys.executable, "-c", AFTER_EXEC, str(pid))
shows("py-spy is kept from it", done.stdout + done.stderr, r"\Athreads: \[\]$")

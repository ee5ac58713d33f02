# The half of cross.py that runs in gdb: stop now and then, and print a report.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import json
import os
import subprocess

import gdb

gdb.execute("tbreak *main")
gdb.execute("continue")

# qemu does not listen to gdb while the program runs, but it stops at a signal.
pid = os.environ.get("EMULATOR_PID", gdb.selected_inferior().pid)
while True:
    timer = subprocess.Popen(["sh", "-c", f"sleep 0.5; kill -INT {pid}"])
    gdb.execute("continue")
    timer.kill()
    timer.wait()
    report = json.loads(gdb.execute("omp why -json", to_string=True))
    try:
        report["backtrace"] = gdb.execute("omp backtrace", to_string=True)
    except gdb.error as error:
        report["refusal"] = str(error)
    print(json.dumps(report), flush=True)

# Each library runs lock-cycle.c on a libgomp of its own.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
#
# Usage: several.py PROGRAM LIBRARY...

import json
import sys

from as_user import check, gcore, line_of, running, settle, why_json

program, *libraries = sys.argv[1:]


def explain(name, *target):
    report = why_json(*target)
    evidence = json.dumps(report, indent=1)
    threads = [
        (t["thread_num"], t["wait"], t["location"]["line"]) for t in report["threads"]
    ]
    line = line_of("lock-cycle.c", "omp_set_lock (to)")
    wanted = [(0, "lock", line), (1, "lock", line)] * len(libraries)
    check(
        f"{name}: every team is read",
        sorted(threads, key=str) == sorted(wanted),
        evidence,
    )
    findings = [(f["kind"], f["stuck"]) for f in report["findings"]]
    wanted = [("all-asleep", True), ("two-runtimes", False)]
    check(f"{name}: it is proven stuck", findings == wanted, evidence)


with running(program, *libraries) as process:
    settle(process.pid)
    explain("live", process.pid)
    core = gcore(process.pid, "core")
explain("from a core", program, core)
core.unlink()

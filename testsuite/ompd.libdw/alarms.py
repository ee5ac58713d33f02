# Wherever a busy program is copied, the copy is whole and nothing is called stuck.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import signal
import time
from pathlib import Path

from as_user import (
    GOMPD,
    NO_GDB,
    build,
    check,
    gcore,
    running,
    thread_states,
    wait_until,
    why_json,
)

LOOKS = int(os.environ.get("OMPD_LOOKS", "4"))
WHY = Path(__file__).resolve().parent.parent / "ompd.why"
busy = build(str(WHY / "busy.c"), "-O2", str(WHY / "announce.c"))
CASES = "locks", "barriers", "tasks", "events", "ordered", "doacross", "nested_teams"
COMMANDS = [build("healthy.c", "-O0")], *([busy, case] for case in CASES)


def is_alarm(report):
    return (
        "error" in report
        or any(each["stuck"] for each in (*report["findings"], *report["threads"]))
        or not all(thread["readable"] for thread in report["threads"])
        or any("unreadable" in note for note in report["notes"])
    )


for runtime, start in ("our", [GOMPD, "run"]), ("the ordinary", []):
    for command in COMMANDS:
        with running(*start, *command, env={"GOMP_SPINCOUNT": "1000"}) as process:
            wait_until(lambda: len(thread_states(process.pid)) > 1)
            reports = [why_json(process.pid, env=NO_GDB) for _ in range(LOOKS)]
            alarms = list(filter(is_alarm, reports))
            name = f"{Path(command[-1]).name} on {runtime} libgomp, {LOOKS} looks"
            check(name, not alarms and process.poll() is None, alarms[:1])


def tables(report):
    threads = sorted((t["lwp"], t["state"], t["readable"]) for t in report["threads"])
    return threads, len(report["regions"]), len(report["tasks"])


# The copy is made before any stack is unwound, and yet has all that a core has.
with running(build("recursive-tasks.c", "-O2")) as process:
    wait_until(lambda: len(thread_states(process.pid)) == 3)
    for number in range(LOOKS):
        time.sleep(0.05)
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: {state for state, _ in thread_states(process.pid)} == {"T"})
        copied, core = why_json(process.pid), gcore(process.pid, "stopped.core")
        seen = tables(copied), tables(why_json(core, env=NO_GDB))
        check(f"copy {number} tells as much as a core", seen[0] == seen[1], seen)
        core.unlink()
        process.send_signal(signal.SIGCONT)

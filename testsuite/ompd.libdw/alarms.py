# Wherever a busy program is copied, the copy is whole and nothing is called stuck.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
from pathlib import Path

from as_user import (
    GOMPD,
    NO_GDB,
    build,
    check,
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

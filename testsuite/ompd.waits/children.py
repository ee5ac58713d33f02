# A look takes in the descendants, and the watcher those whose parents have ended.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import json
import os
import signal
from pathlib import Path

from as_user import (
    GOMPD,
    build,
    check,
    family,
    gompd,
    running,
    shows,
    wait_until,
    why_json,
)
from as_user import why_with_status as why
from hanging import FREE, OURS, STUCK, hanging

CYCLE = build("lock-cycle.c", "-O0")
STRAGGLER = build("straggler.c", "-O0")


def program_in(pid, program):
    return [x for x in family(pid) if Path(f"/proc/{x}/exe").resolve() == program]


def under_scripts():
    script = 'sleep 100 & sh -c \'"$0" & "$0"; wait\' "$0"; wait'
    with hanging(*OURS, "sh", "-c", script, CYCLE, until="^Also ") as (pid, text):
        first, second = stuck = program_in(pid, CYCLE)
        shows(
            "a script",
            text,
            STUCK,
            rf"\ADeadlock in process {first} \(lock-cycle-O0\): 2 threads wait",
            rf"^Also process {second} .*: Deadlock",
            rf"^Nothing is proven of processes {pid} \(sh\), .*\(sleep\)",
        )
        shows("--no-children", why("--no-children", pid), FREE, never=["Deadlock in"])
        report, alone = why_json(pid), why_json("--no-children", pid)
        own = {key: report[key] for key in alone if key != "findings"}
        check(
            "the old keys tell of the named process",
            {**own, "findings": []} == alone,
            report,
        )
        children = {child["pid"]: child for child in report["children"]}
        check(
            "each descendant has its report",
            sorted(children) == sorted(family(pid)[1:]),
            children,
        )
        check(
            "their findings are repeated without ids",
            [
                (f["kind"], f["pid"], f["causes"], f["region"])
                for f in report["findings"]
            ]
            == [("lock-cycle", each, [], None) for each in stuck]
            and children[first]["findings"][0]["causes"]
            and children[first]["parent"] in children,
            report,
        )


def without_proof():
    reading, writing = os.pipe()
    command = "sh", "-c", '"$0"; true', STRAGGLER
    with hanging(*command, until="in read", stdin=reading) as (pid, text):
        (child,) = program_in(pid, STRAGGLER)
        shows("a slow child", text, FREE, rf"\AWaiting in process {child} .*in read")
    os.close(reading), os.close(writing)

    with running("sh", "-c", '"$0" why $$; echo status $?', GOMPD) as process:
        text = process.stdout.read().decode()
        shows("gompd under the named shell", text, FREE, never=["Nothing is proven of"])


def orphans():
    for name, script in {
        "at-once": '"$0" & echo $!',
        "later": '(sleep 1.5; exec "$0") & echo $!',
        "in-between": '("$0" & echo $!); exec sleep 100',
    }.items():
        os.mkdir(name)
        command = GOMPD, "run", "--report", name, "sh", "-c", script, CYCLE
        with running(*command) as process:
            child = int(process.stdout.readline())
            path = Path(name, f"{os.uname().nodename}.{child}.json")
            wait_until(path.exists)
            kinds = [each["kind"] for each in json.loads(path.read_text())["findings"]]
            check(
                f"an orphan, {name}",
                kinds[:1] == ["lock-cycle"],
                gompd("why", name).stdout,
            )
            environment = Path(f"/proc/{child}/environ").read_bytes()
            watcher = int(
                environment.partition(b"GOMPD_WATCHER=")[2].partition(b"-")[0]
            )
            os.kill(child, signal.SIGKILL)
            process.kill()
            wait_until(lambda pid=watcher: not Path(f"/proc/{pid}/exe").exists())


under_scripts()
without_proof()
orphans()

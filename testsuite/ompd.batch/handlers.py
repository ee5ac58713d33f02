# Signals reach a watched program as, when and where they would have.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import signal
import time
from pathlib import Path

from as_user import GDB, GDB_ALONE, SCENARIOS, build, check, execute, gompd, wait_until
from watched import (
    HERE,
    await_checkpoint_script,
    examined,
    outcome,
    reports_in,
    watching,
)

PROGRAM = build(str(HERE / "handlers.c"), "-O0")
KILL = {"options": ["--kill-if-stuck"], "settles": True}


def held_gdb(name):
    """Return the setting for a gdb that waits until the file NAME exists."""
    script = Path(f"gdb-{name}").resolve()
    wait = f"until [ -e {Path(name).resolve()} ]; do sleep 0.1; done"
    script.write_text(f'#!/bin/sh\ntimeout 120 sh -c "{wait}"\nexec {GDB} "$@"\n')
    script.chmod(0o755)
    return {**GDB_ALONE, "GDB": str(script)}


for case in "old_routines", "stacks", "own_signals":
    ended = outcome(PROGRAM, case, **KILL)
    expected = execute(PROGRAM, case, start_new_session=True).stdout
    seen = ended.returncode, ended.out, ended.err, ended.reports
    check(
        f"{case} is as without us",
        seen == (0, expected, "", []),
        f"{expected}\n{ended.told}",
    )

alone = gompd("run", PROGRAM, "hundred_threads", env={"OMP_STACKSIZE": "1M"})
added = int(outcome(PROGRAM, "hundred_threads").out) - int(alone.stdout)
check("a thread costs 32 KiB of address space", 0 < added <= 100 * 32 + 512, added)

# gdb does nothing until the program has ended, so no handler can have waited for it.
checkpoint = "/usr/bin/python3", SCENARIOS / "unharmed/checkpoint.py"
for name, send in ("alone", os.kill), ("with its group", os.killpg):
    with watching(*checkpoint, env=held_gdb(send.__name__)) as process:
        await_checkpoint_script(process)
        sent = time.monotonic()
        send(process.pid, signal.SIGTERM)
        line, delay = process.stdout.readline(), time.monotonic() - sent
        check(f"a checkpoint is saved, {name}", "saved" in line and delay < 1, delay)
        Path(send.__name__).touch()
        reason = examined(process.directory)["batch"]["reason"]
        check(f"and it gets its report, {name}", reason == "signal")

# Only the first child waits for gdb, which this one gives to nobody else.
once = Path("gdb-once").resolve()
first = f'mkdir {once}.used && exec {GDB} "$@"'
once.write_text(f'#!/bin/sh\n{first}\nexec {held_gdb("aborts")["GDB"]} "$@"\n')
once.chmod(0o755)
with watching(
    PROGRAM, "children_abort", env={**GDB_ALONE, "GDB": str(once)}
) as process:
    output = process.communicate(timeout=60)[0]
    check("children that abort do not queue for gdb", output == "20\n", output)
    done = [r for r in reports_in(process.directory) if "error" not in r]
    check("the first has its report at once", len(done) == 1, done)
    Path("aborts").touch()
    later = wait_until(
        lambda: sum("error" not in r for r in reports_in(process.directory)) > 2
    )
    check("and others get theirs later", later)

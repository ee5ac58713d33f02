# The programs in scenarios/unharmed end well, however they are watched and looked at.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import itertools
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from as_user import LEVELS, SCENARIOS, build, check, gompd
from watched import await_checkpoint_script, watching

SOURCES = sorted(SCENARIOS.glob("unharmed/*.c"))
WAYS = ["--kill-if-stuck"], ["--kill-if-stuck", "--timeout", "1"]


def looked_at(program, options):
    """Return the status of PROGRAM, and all that was said while it ran."""
    with watching(program, options=options) as process:
        said = ""
        while process.poll() is None:
            said += gompd("why", str(process.pid)).stdout
            time.sleep(0.5)
        said += "".join(path.read_text() for path in process.directory.glob("*.txt"))
        return process.returncode, said + process.stderr.read()


def checkpoint(options):
    """Return the status, the output, and the seconds from SIGTERM to that."""
    script = SCENARIOS / "unharmed/checkpoint.py"
    with watching("/usr/bin/python3", script, options=options) as process:
        await_checkpoint_script(process)
        # The signal comes while the looks of the timeout are under way.
        time.sleep(0.85 if "--timeout" in options else 0)
        sent = time.monotonic()
        process.send_signal(signal.SIGTERM)
        line, delay = process.stdout.readline(), time.monotonic() - sent
        return process.wait(), line, delay


for run, level in zip(range(int(sys.argv[1])), itertools.cycle(reversed(LEVELS))):
    jobs = [(build(f"unharmed/{s.name}", level), way) for s in SOURCES for way in WAYS]
    with ThreadPoolExecutor(4) as pool:
        ends = list(pool.map(lambda job: looked_at(*job), jobs))
    for (program, way), (status, said) in zip(jobs, ends):
        is_unharmed = status == 0 and "its crash" not in said and "Crash" not in said
        check(
            f"run {run}: {program.name} {' '.join(way)}",
            is_unharmed,
            f"{status} {said}",
        )
    for way in WAYS:
        status, line, delay = end = checkpoint(way)
        is_saved = (status, line) == (0, "checkpoint saved\n") and delay < 1
        check(f"run {run}: checkpoint.py {' '.join(way)}", is_saved, end)

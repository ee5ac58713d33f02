# What the tests in the guest share.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import contextlib
import os
import re
import select
from pathlib import Path

from as_user import GOMPD, PATIENCE, execute, family, running, settle, wait_until

PROGRAMS = Path(os.environ["PROGRAMS"])
RUN = GOMPD, "run"
ALLOWED = *RUN, "--allow-attach"
# Only our runtime knows who holds a lock.
HOLDS, WAITS = "holds checking_lock, waits for savings_lock", "waits for savings_lock"
# An emulated machine may be too slow for a verdict, but samples prove the access.
PROFILE = r"Of 2 threads' time, \d+% is work|Too few samples to blame anything: [1-9]"


def sysctl(setting):
    done = execute("sudo", "sysctl", f"kernel.{setting}")
    assert done.returncode == 0, done


def set_scope(scope):
    sysctl(f"yama.ptrace_scope={scope}")


def told(*command, **options):
    done = execute(*map(str, command), **options)
    return f"{done.stdout}{done.stderr}status {done.returncode}\n"


def complaint_of(process):
    is_there = select.select([process.stderr], [], [], PATIENCE)[0]
    return process.stderr.readline() if is_there else ""


def refusal(pid, cause):
    return rf"^gompd: cannot attach to process {pid} \(not permitted\), since .*{cause}"


def printed(text, start):
    """Return the command that TEXT quotes, and in which START occurs."""
    advice = text.partition("(not permitted)")[2].partition("\n")[0]
    found = [x for x in re.findall('"(.*?)"', advice) if start in x]
    assert found, f"no {start} in {text}"
    return found[0]


def workers_of(pid):
    """Return the processes at or under PID that have started a team."""
    found = []
    for each in family(pid):
        with contextlib.suppress(OSError):
            found += [each] if len(os.listdir(f"/proc/{each}/task")) > 1 else []
    return found


def worker_of(pid):
    """Wait for the last of them."""
    return wait_until(lambda: workers_of(pid))[-1]


@contextlib.contextmanager
def started(*command, hangs=True, **options):
    """Give the pid of the OpenMP program that COMMAND runs."""
    with running(*command, **options) as process:
        pid = worker_of(process.pid)
        if hangs:
            settle(pid)
        yield pid

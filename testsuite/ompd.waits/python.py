# Python's frames, from py-spy and from pystack, its GIL, and cures in its terms.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import contextlib
import os
import re
import sys
import time
from pathlib import Path

from as_user import (
    GDB_ALONE,
    GOMPD,
    SCENARIOS,
    at,
    check,
    execute,
    family,
    gompd,
    in_gdb,
    running,
    shows,
    thread_states,
    unsupported,
    wait_until,
    why_json,
    write_source,
)
from as_user import why_with_status as why
from hanging import FREE, OURS, STUCK, SYSTEM, from_core, hanging

TOOLS = Path(os.environ["OMPD_TOP_BUILDDIR"], "python-tools/bin")
POOL, GIL = SCENARIOS / "waits/pool-after-fork.py", SCENARIOS / "waits/gil.py"
FIT = "in Python: fit_model at " + at("waits/pool-after-fork.py", "GOMP_parallel")
VALIDATE = "cross_validate at " + at("waits/gil.py", "GOMP_parallel")
HOLDS = r"\(OpenMP 0/3\) holds Python's GIL", r"wait for Python's GIL"


def with_only(*tools):
    """Return an environment whose PATH has TOOLS, and neither otherwise."""
    directory = Path("-".join(["with", *tools])).resolve()
    directory.mkdir(exist_ok=True)
    for tool in tools:
        if not (directory / tool).exists():
            (directory / tool).symlink_to(TOOLS / tool)
    others = [
        place
        for place in os.environ["PATH"].split(":")
        if not any(Path(place, tool).exists() for tool in ("py-spy", "pystack"))
    ]
    return {"PATH": ":".join([str(directory), *others])}


def pool(name, start, env, *patterns):
    with hanging(*start, sys.executable, POOL, until=STUCK, env=env) as (pid, text):
        child = rf"\ADeadlock in process {family(pid)[-1]} .*child of a fork"
        shows(name, text, STUCK, child, '"spawn"', "threadpoolctl", *patterns)


@contextlib.contextmanager
def gil_is_held(name, command, env):
    with running(*command, GIL, "held") as process:
        pid = process.pid
        wait_until(lambda: "wait for Python's GIL" in why(pid, env=env))
        shows(name, why(pid, env=env), STUCK, r"\ADeadlock", *HOLDS, VALIDATE, "PyDLL")
        yield pid


def without_tools():
    env, note = with_only(), "^Note: install py-spy or pystack"
    pool("a pool, without a tool", OURS, env, note)
    with running(sys.executable, GIL, "held") as process:
        text = wait_until(
            lambda: "for Python's GIL" in (t := why(process.pid, env=env)) and t
        )
        shows("the GIL, without a tool", text, FREE, note, never=["holds Python"])


def with_tool(tool):
    env = with_only(tool)
    pool(f"{tool}: a pool on ours", OURS, env, FIT)
    pool(f"{tool}: a pool on the system's", SYSTEM, env, FIT)
    with gil_is_held(f"{tool}: the GIL, ours", (*OURS, sys.executable), env):
        pass
    with gil_is_held(f"{tool}: the GIL, the system's", (sys.executable,), env) as pid:
        shows(f"{tool}: the GIL, by gdb", why(pid, env=env | GDB_ALONE), STUCK, *HOLDS)
        typed = "thread 1", "omp why", "omp backtrace"
        _, text, stack = in_gdb(pid, *typed, env=env)
        shows(f"{tool}: omp why", text, r"\ADeadlock", *HOLDS)
        shows(
            f"{tool}: omp backtrace",
            stack,
            rf"\AThread 1.*\nPython: {VALIDATE}(.*\n)+#0 ",
        )
        (main,) = (t for t in why_json(pid, env=env)["threads"] if t["lwp"] == pid)
        names = [frame["function"] for frame in main["python"]["frames"]]
        check(
            f"{tool}: the JSON",
            main["python"]["holds_gil"] and names == ["cross_validate", "<module>"],
            main,
        )
        if tool == "pystack":
            text = from_core(sys.executable, pid, env=env)
            shows(f"{tool}: a core", text, STUCK, *HOLDS, VALIDATE)


def midway(tool):
    env = with_only(tool)
    with running(sys.executable, SCENARIOS / "waits/gil-midway.py") as process:
        wait_until(lambda: "is only held up" in why(process.pid, env=env))
        shows(
            f"{tool}: one worker has got past the GIL",
            why(process.pid, env=env),
            STUCK,
            r"\ADeadlock: Thread 3 \(OpenMP 2/3\) waits for Python's GIL",
            r"in Python: .*poll at gil-midway.py:\d+",
            r"\(OpenMP 1/3\) is only held up",
        )


def healthy():
    """The same threads take the GIL in turns."""
    env = with_only("py-spy")
    for python in sys.executable, TOOLS / "python":
        with running(*OURS, python, GIL) as process:
            wait_until(lambda pid=process.pid: "cross_validate" in why(pid, env=env))
            statuses = {
                gompd("why", str(process.pid), env=env).returncode for _ in range(15)
            }
            check(
                f"callbacks under {Path(python).name} are not stuck",
                statuses == {0},
                statuses,
            )


SAVER = """import signal, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
print(flush=True)
while True: pass
"""


def slow_tool():
    """A process that is held for the tool is let go when a signal comes."""
    env = with_only()
    tool = Path("slow/py-spy").resolve()
    tool.parent.mkdir()
    tool.write_text(f"#!/bin/sh\ntouch '{tool}.began'\nexec sleep 3\n")
    tool.chmod(0o755)
    env = {"PATH": f"{tool.parent}:{env['PATH']}", **GDB_ALONE}
    with running(sys.executable, "-c", SAVER) as process:
        process.stdout.readline()
        with running(GOMPD, "why", str(process.pid), env=env):
            wait_until(Path(f"{tool}.began").exists)
            is_held = [state for state, _ in thread_states(process.pid)] == ["t"]
            start = time.monotonic()
            process.terminate()
            status, delay = process.wait(), time.monotonic() - start
    check(
        "a signal ends the hold",
        is_held and status == 7 and delay < 2,
        (is_held, status, delay),
    )


def cures():
    """Each is applied as it is printed, to a function that takes the default team."""
    text = POOL.read_text().replace("None, 3, 0", "None, 0, 0")
    head, _, tail = text.partition("\nfit_model()\n")
    tail = tail.replace("\n", "\n    ")
    limit = (
        "import threadpoolctl\n    with threadpoolctl.threadpool_limits(1):\n        "
    )
    for name, first, method, status in (
        ("none", "", "fork", 124),
        ("spawn", "", "spawn", 0),
        ("forkserver", "", "forkserver", 0),
        ("threadpoolctl", limit, "fork", 0),
    ):
        main = f"{first}fit_model()\n    " + tail.replace("fork", method)
        script = write_source(
            f"cure-{name}.py", f'{head}\nif __name__ == "__main__":\n    {main}'
        )
        seconds = "2" if status else "100"
        result = execute(
            "timeout",
            seconds,
            *OURS,
            TOOLS / "python",
            script,
            env={"OMP_NUM_THREADS": "3"},
        )
        check(f"the cure {name}", result.returncode == status, result.stderr)


CROWD = """import contextlib, ctypes, threadpoolctl
gomp, pause = ctypes.CDLL("libgomp.so.1"), ctypes.CDLL(None).pause
with {}:
    gomp.GOMP_parallel(pause, None, 0, 0)
"""


def crowd():
    env, manager, texts = (
        {"OMP_NUM_THREADS": str(3 * os.cpu_count())},
        "contextlib.nullcontext()",
        [],
    )
    for _ in "as it is", "cured":
        command = *OURS, TOOLS / "python", "-c", CROWD.format(manager)
        with hanging(*command, until="in pause", env=env) as (_, text):
            texts.append(text)
        manager = re.search(r"threadpoolctl\.\w+\(\d+\)|$", text)[0]
    check(
        "the cure for too many threads",
        ["Warning" in text for text in texts] == [True, False],
        texts,
    )


without_tools()
slow_tool()
if TOOLS.exists():
    for tool in "py-spy", "pystack":
        with_tool(tool)
        midway(tool)
    with gil_is_held(
        "the newest Python", (*OURS, TOOLS / "python"), with_only("py-spy", "pystack")
    ):
        pass
    healthy()
    cures()
    crowd()
else:
    unsupported("needs 'make python-tools' for py-spy and pystack")

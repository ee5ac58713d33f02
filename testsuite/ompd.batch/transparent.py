# A watched program behaves as one that is not.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import contextlib
import ctypes
import os
import re
import resource
import signal
from pathlib import Path

from as_user import (
    GOMPD,
    build,
    check,
    execute,
    gompd,
    line_of,
    shows,
    unsupported,
    wait_until,
    why_json,
)
from watched import (
    JOB,
    is_alive,
    job,
    kinds,
    new_directory,
    outcome,
    reports_in,
    watcher_of,
    watching,
)

PR_SET_CHILD_SUBREAPER = 36


def passes_through():
    script = 'echo $$ "$1"; cat; echo oops >&2; exit 7'
    ended = outcome("sh", "-c", script, "sh", "--timeout", input="data\n")
    wanted = 7, f"{ended.pid} --timeout\ndata\n", "oops\n"
    seen = ended.returncode, ended.out, ended.err
    check("pid, arguments, input, output and status", seen == wanted, seen)
    check("a healthy run leaves no file", not os.listdir(ended.directory))
    check("a missing program gives 127", outcome("./absent").returncode == 127)

    def unusual():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    for name, prepare in ("plain", None), ("a subreaper that ignores signals", unusual):
        plain = gompd(
            "run", *job("describe"), preexec_fn=prepare, start_new_session=True
        )
        ended = outcome(*job("describe"), preexec_fn=prepare)
        same = ended.out == plain.stdout and "childless 1" in ended.out
        check(f"signals, children, descriptors: {name}", same, plain.stdout + ended.out)


def own_business():
    ended = outcome(*job("survive_fault"))
    quiet = (ended.returncode, ended.out, ended.reports) == (0, "recovered\n", [])
    check("a fault that the program handles is no crash", quiet, ended.told)
    ended = outcome(*job("end_own_child"))
    quiet = (ended.out, ended.reports) == (f"signal {signal.SIGTERM:d}\n", [])
    check("a signal from within the job is no warning", quiet, ended.told)

    flags = "-fsanitize=address", "-O0"
    with contextlib.suppress(AssertionError):
        program = build(JOB, *flags)
        if execute(program).returncode == 0:
            ended = outcome(program, "end_own_child")
            check("AddressSanitizer starts", ended.returncode == 0, ended.told)
            return
    unsupported("AddressSanitizer does not work here")


def reads_of(pid):
    return int(re.search(r"syscr: (\d+)", Path(f"/proc/{pid}/io").read_text())[1])


def await_peeks(pid):
    """Return when the watcher of PID has woken and read several times."""
    watcher = watcher_of(pid)
    status = Path(f"/proc/{watcher}/status")

    def sleeps():
        return int(re.search(r"\nvoluntary\w+:\t(\d+)", status.read_text())[1])

    wait_until(lambda: "gompd-peek" in Path(f"/proc/{watcher}/maps").read_text())
    for _ in range(3):
        goal = sleeps() + 1, reads_of(watcher) + 20
        wait_until(
            lambda goal=goal: sleeps() >= goal[0] and reads_of(watcher) >= goal[1]
        )


def long_wait():
    with watching(*job("await_input"), options=["--kill-if-stuck"]) as process:
        process.stdout.readline()
        watcher = watcher_of(process.pid)
        await_peeks(process.pid)
        output = process.communicate("")[0]
        quiet = (process.returncode, output) == (0, "")
        check("a long healthy wait is never stopped", quiet, output)
        check("and gets no report", not os.listdir(process.directory))
        check("the watcher ends with it", wait_until(lambda: not is_alive(watcher)))


def job_control():
    with watching(*job("await_input")) as process:
        process.stdout.readline()
        answer = why_json(process.pid)
        check("gdb can still attach", "straggler" in kinds(answer), answer)
        process.send_signal(signal.SIGSTOP)
        status = os.waitpid(process.pid, os.WUNTRACED)[1]
        check("a stop reaches the parent", os.WIFSTOPPED(status))
        process.send_signal(signal.SIGCONT)
        status = os.waitpid(process.pid, os.WCONTINUED)[1]
        check("and so does going on", os.WIFCONTINUED(status))
        watcher = watcher_of(process.pid)
        os.killpg(process.pid, signal.SIGINT)
        check("Ctrl-C ends it", process.wait() == -signal.SIGINT)
        wait_until(lambda: not is_alive(watcher))
        check("with no report", not reports_in(process.directory))

    with watching(*job("close_outputs")) as process:
        ends = process.stdout.read(), process.stderr.read(), process.poll()
        check("pipes close when the program closes them", ends == ("", "", None), ends)

    with watching(*job("await_input")) as process:
        process.stdout.readline()
        os.kill(watcher_of(process.pid), signal.SIGKILL)
        process.terminate()
        check("a dead watcher holds nothing up", process.wait() == -signal.SIGTERM)


def core_dump():
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    if not pattern.startswith("core") or hard == 0:
        return unsupported("cores do not go to the working directory")
    program, directory = build("crash-in-task.c", "-O2"), new_directory()

    def allow():
        resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))

    with watching(program, cwd=directory, preexec_fn=allow) as process:
        status = os.waitpid(process.pid, 0)[1]
    check("a crash dumps core", os.WCOREDUMP(status), status)
    core = next(directory.glob("core*"))
    commands = "-ex", "bt 1", "-ex", "print $_siginfo.si_code"
    shows(
        "the core shows the fault, and no handler",
        execute(os.environ["GDB"], "-nx", "-batch", *commands, program, core).stdout,
        rf"^#0 .*update_cell .*:{line_of('crash-in-task.c', '*cell += 1')}$",
        r"^\$1 = 1$",  # SEGV_MAPERR
    )
    core.unlink()


def misuse():
    for options in ["--timeout", "5"], ["--kill-if-stuck"]:
        done = execute(GOMPD, "run", *options, "true")
        refused = done.returncode == 2 and "need --report" in done.stderr
        check(f"{options[0]} alone is refused", refused, done.stderr)
    done = execute(GOMPD, "run", "--report", ".", "--grace", "5", "true")
    shows("--grace alone is refused", done.stderr, "needs .*--kill-if-stuck")


passes_through()
own_business()
long_wait()
job_control()
core_dump()
misuse()

# For the tests in Python: report results, and use gompd and gdb as a user would.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import contextlib
import difflib
import functools
import json
import os
import re
import resource
import shlex
import signal
import subprocess
import time
from pathlib import Path

GOMPD = os.environ["OMPD_GOMPD"]
GDB = os.environ["GDB"]
RUNTIME_DIR = Path(os.environ["OMPD_RUNTIME_DIR"])
SCENARIOS = Path(__file__).resolve().parent.parent / "scenarios"
LEVELS = ("-O0", "-O2")
PATIENCE = 120

# Sleep in every wait, and keep cores small.
QUIET = {"GOMP_SPINCOUNT": "0", "OMP_STACKSIZE": "1M", "MALLOC_ARENA_MAX": "1"}

# gdb with the commands, as from ~/.gdbinit.  What it starts has the system's libgomp.
PLAIN_GDB = GDB, "-nx", "-ix", RUNTIME_DIR / "libgomp.so.1.0.0-gdb.py"

# Whether a program gets these findings depends on the machine.
OF_MACHINE = "oversubscribed", "few-cpus", "cpu-quota"

# One host each.
GDB_ALONE = {"GOMPD_HOST": "gdb"}
NO_GDB = {"GDB": "", "PATH": "/nonexistent"}

# In crash-in-task.c, repeat the fault until the task's creator has come to rest.
RUN_TO_CRASH_IN_TASK = (
    "handle SIGSEGV nostop noprint nopass",
    "tbreak pause",
    "run",
    "handle SIGSEGV stop print pass",
    "continue",
)


def check(name, holds, evidence=""):
    print(f"{'PASS' if holds else 'FAIL'}: {name}")
    if not holds:
        print("".join(f"  | {line}\n" for line in str(evidence).splitlines()))
    return bool(holds)


def shows(name, text, *patterns, never=()):
    """Check that TEXT matches all PATTERNS, none of NEVER, and has no traceback."""
    wrong = [f"lacks {p}" for p in patterns if not re.search(p, text, re.M)]
    banned = ("Traceback", "Python Exception", "internal error", *never)
    wrong += [f"has {p}" for p in banned if re.search(p, text, re.M)]
    return check(name, not wrong, "\n".join([*wrong, text]))


def unsupported(reason):
    print(f"UNSUPPORTED: {reason}")


def execute(*command, env=None, **options):
    return subprocess.run(
        [os.fspath(word) for word in command],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        errors="backslashreplace",
        timeout=PATIENCE,
        **options,
    )


def gompd(*arguments, **options):
    return execute(GOMPD, *arguments, **options)


def has_libdw():
    return (RUNTIME_DIR / "gompd-look.so").exists()


def compiler_for(source):
    language = {".cc": "CXX", ".f90": "FC"}.get(Path(source).suffix, "CC")
    return shlex.split(os.environ[f"OMPD_{language}"])


def can_build(*flags):
    """Tell whether the C compiler has FLAGS.  GCC may lack LTO and the sanitizers."""
    command = *compiler_for("x.c"), *flags, "-xc", "-", "-o", "can-build"
    if execute(*command, input="int main (void) { return 0; }").returncode == 0:
        return True
    unsupported(f"needs a compiler that has {' '.join(flags)}")
    return False


@functools.cache
def build(source, *flags, name=None):
    """Compile SOURCE, by default a scenario.  Return None without its compiler."""
    compiler = compiler_for(source)
    if not compiler:
        unsupported(f"{source} needs a compiler for its language")
        return None
    program = Path(name or Path(source).stem + "".join(flags[:1])).resolve()
    openmp = shlex.split(os.environ["OMPD_OPENMP_FLAGS"])
    result = execute(
        *compiler, "-g", *openmp, SCENARIOS / source, *flags, "-o", program
    )
    assert result.returncode == 0, result.stderr
    return program


def build_library(source, level):
    return build(
        source, level, "-shared", "-fPIC", name=f"lib{Path(source).stem}{level}.so"
    )


def build_hangs(level):
    return build("hangs.c", level, str(build_library("library.c", level)))


def line_of(source, text, after=""):
    """Return the number of the first line of SOURCE with TEXT, from AFTER on."""
    whole = (SCENARIOS / source).read_text()
    return whole.count("\n", 0, whole.index(text, whole.index(after))) + 1


def at(source, text, after=""):
    """Return a pattern for "FILE:LINE" of that line."""
    return rf"{re.escape(Path(source).name)}:{line_of(source, text, after)}\b"


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.03)
    return result


def family(pid):
    """Return PID and its descendants, the nearest first."""
    found = [pid]
    for each in found:
        with contextlib.suppress(OSError):
            for task in os.listdir(f"/proc/{each}/task"):
                with open(f"/proc/{each}/task/{task}/children") as listing:
                    found += map(int, listing.read().split())
    return found


def thread_states(pid):
    """Return each thread's state, and how often it has gone to sleep."""
    states = []
    for task in sorted(Path(f"/proc/{pid}/task").iterdir()):
        with contextlib.suppress(OSError):
            status = (task / "status").read_text(errors="replace")
            states.append(
                re.search(r"State:\t(.).*\nvoluntary\w+:\t(\d+)", status, re.S).groups()
            )
    return states


def settle(pid):
    """Wait until every thread of PID sleeps, and has not woken for a while."""
    seen = []

    def is_still():
        seen.append(thread_states(pid))
        asleep = all(state == "S" for state, _ in seen[-1])
        return asleep and seen[-3:] == [seen[-1]] * 3

    wait_until(is_still)


@contextlib.contextmanager
def running(*command, env=None, **options):
    """Run COMMAND for the length of a "with", then end it and its children."""
    process = subprocess.Popen(
        [os.fspath(word) for word in command],
        env={**os.environ, **QUIET, **(env or {})},
        stdout=subprocess.PIPE,
        start_new_session=True,
        **options,
    )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@contextlib.contextmanager
def hung(program, *arguments, forks=False, restless=None, unpatched=False, **options):
    """Give the pid of PROGRAM, or of the child that it names, once that hangs.

    One that never sleeps for long hangs when its explanation matches RESTLESS.
    If UNPATCHED, it is started without gompd.
    """
    start = () if unpatched else (GOMPD, "run")
    with running(*start, program, *arguments, **options) as process:
        pid = int(process.stdout.readline()) if forks else process.pid
        real = os.path.realpath(program)
        wait_until(lambda: os.path.realpath(f"/proc/{pid}/exe") == real)
        wait_until(
            lambda: (
                b"libgomp" in Path(f"/proc/{pid}/maps").read_bytes() or "static" in real
            )
        )
        if restless:
            wait_until(lambda: re.search(restless, gompd("why", str(pid)).stdout))
        else:
            settle(pid)
        yield pid


def in_gdb(target, *commands, env=None, start=(GOMPD, "gdb", "-nx")):
    """Return what gdb prints for each of COMMANDS.  TARGET is a pid or a list."""
    arguments = ["-p", str(target)] if isinstance(target, int) else target
    marked = []
    for command in commands:
        marked += ["-ex", r"echo \n@@@\n", "-ex", command]
    output = subprocess.run(
        [*start, "-batch", *marked, "-ex", r"echo \n@@@\n", *map(os.fspath, arguments)],
        env={**os.environ, **QUIET, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="backslashreplace",
        timeout=PATIENCE,
    ).stdout
    parts = output.split("\n@@@\n")
    assert len(parts) == len(commands) + 2, output
    return parts[1:-1]


def session(name, target, steps, never=(), **options):
    """Type each of STEPS: a command, or a command and the patterns for its answer."""
    steps = [[step] if isinstance(step, str) else step for step in steps]
    outputs = in_gdb(target, *(step[0] for step in steps), **options)
    for number, ((command, *patterns), text) in enumerate(zip(steps, outputs), 1):
        if patterns:
            shows(f"{name}, step {number}: {command}", text, *patterns, never=never)
    return outputs


def gcore(pid, name):
    in_gdb(pid, f"gcore {name}")
    return Path(name)


def _allow_cores():
    resource.setrlimit(
        resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2
    )


def kernel_core(program, name, kill_with=None, contents="0x33", arguments=()):
    """Return the core that the kernel writes of PROGRAM, if it writes one here."""
    directory = Path(name)
    directory.mkdir()
    with running(
        *(GOMPD, "run", program, *arguments),
        cwd=directory,
        stderr=subprocess.DEVNULL,
        preexec_fn=_allow_cores,
    ) as process:
        if kill_with:
            wait_until(lambda: Path(f"/proc/{process.pid}/exe").resolve() == program)
            settle(process.pid)
            Path(f"/proc/{process.pid}/coredump_filter").write_text(contents)
            process.send_signal(kill_with)
        process.wait()
    return next(directory.iterdir(), None)


def why_with_status(*target, **options):
    result = gompd("why", *map(str, target), **options)
    return f"{result.stdout}{result.stderr}status {result.returncode}\n"


def why_json(*target, **options):
    return json.loads(gompd("why", "--json", *map(str, target), **options).stdout)


def agree(name, *target, but="$^"):
    """Check that libdw and gdb give the same report on TARGET, BUT for a pattern."""
    reports = [why_json(*target, env={"GOMPD_HOST": host}) for host in ("libdw", "gdb")]
    texts = [re.sub(but, "", json.dumps(x, indent=1)).splitlines() for x in reports]
    differences = "\n".join(difflib.unified_diff(*texts, "libdw", "gdb", lineterm=""))
    is_report = any('"summary"' in line for line in texts[0])
    check(f"{name}: both hosts agree", is_report and not differences, differences)


def write_source(name, text):
    Path(name).write_text(text)
    return str(Path(name).resolve())

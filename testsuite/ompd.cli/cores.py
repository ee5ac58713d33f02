# Cores as people bring them give the live answer, or the reason why not.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import re
import shutil
import signal
from pathlib import Path

from as_user import (
    GDB_ALONE,
    GOMPD,
    RUNTIME_DIR,
    build,
    check,
    execute,
    gcore,
    hung,
    kernel_core,
    running,
    settle,
    shows,
    unsupported,
    wait_until,
)
from as_user import why_with_status as why

STORY = r"holds checking_lock, waits for savings_lock +transfer at lock-cycle.c"


def explains(name, text, *patterns):
    shows(name, text, *(patterns or [STORY]), "^status 1$")


def refuses(name, text, pattern):
    shows(name, text, rf"\Agompd: .*{pattern}.*\nstatus 2\n\Z")


def cut(core, size):
    Path("cut.core").write_bytes(core.read_bytes()[:size])
    return "cut.core"


program = build("lock-cycle.c", "-O0")
with hung(program) as pid:
    live = why(pid)
    core = gcore(pid, "whole.core")
check("a core gives the live answer", why(program, core) == live, live)

gone = "sh", "-c", 'mkdir gone && cd gone && rmdir ../gone && exec "$@"', "sh"
done = execute(*gone, GOMPD, "why", f"../{program.name}", f"../{core}")
shows("a core from a deleted directory", done.stdout + done.stderr, STORY)

spaced = Path("with space's")
spaced.mkdir()
explains(
    "paths with spaces", why(shutil.copy(program, spaced), shutil.copy(core, spaced))
)
refuses(
    "another program", why(build("straggler.c", "-O0"), core), "core file is not from"
)
refuses("another build", why(build("lock-cycle.c", "-O2"), core), "was rebuilt since")
refuses("the core first", why(core, program), "name the program first")
refuses("a program for a core", why(program, program), "not a core file")
refuses("text for a core", why(program, __file__), "not a core file")
refuses("a directory for a core", why(program, spaced), "cannot read")
refuses("a missing core", why(program, "nothing"), "cannot read nothing")
refuses(
    "a truncated gcore", why(program, cut(core, core.stat().st_size // 2)), "truncated"
)

killed = kernel_core(program, "killed", signal.SIGABRT)
if killed is None:
    unsupported("the kernel writes no core into the working directory")
else:
    shows("a kernel core of a hung job", why(program, killed), STORY, never=["Crash"])
    size = killed.stat().st_size
    for part in (1, 20, 60, 90, 99):
        text = why(program, cut(killed, size * part // 100))
        # The registers do prove that the threads sleep.
        untrue = ["Waiting(?!: Threads 1-2 are asleep)"]
        shows(f"a kernel core cut to {part}%", text, "truncated", never=untrue)
    waiting = build("straggler.c", "-O0")
    whole = kernel_core(waiting, "waiting", signal.SIGQUIT)
    shows("a whole core proves nothing", why(waiting, whole), "^status 0$")
    text = why(waiting, cut(whole, whole.stat().st_size - 20000))
    shows("without its last 20 KB", text, "truncated", "^status 2$", never=["no crash"])
    filtered = kernel_core(program, "filtered", signal.SIGQUIT, contents="0x10")
    for name, host in ("", {}), (", in gdb", GDB_ALONE):
        text = why(program, filtered, env=host)
        shows(f"a core without the heap{name}", text, "^status 2$", never=["no crash"])
    crashing = build("crash-in-task.c", "-O2")
    text = why(crashing, kernel_core(crashing, "crashed"))
    explains("a kernel core of a crash", text, r"\ACrash.*update_cell", r"main \(\)")
    fortran = build("critical-reentry.f90", "-O0")
    if fortran is not None:
        text = why(fortran, kernel_core(fortran, "handled", signal.SIGABRT))
        explains("killed, through gfortran's handler", text, r"\ADeadlock.*logging")
        fortran = build("worker-stack.f90", "-O0")
        text = why(fortran, kernel_core(fortran, "overflowed"))
        explains("an overflow, through gfortran's handler", text, r"\AStack overflow")

stripped = build("lock-cycle.c", "-s")
with hung(stripped) as pid:
    text = why(stripped, gcore(pid, "stripped.core"))
explains("a stripped program", text, r"\ADeadlock: 2 threads.*the lock at 0x")

static = build("lock-cycle.c", "-static", f"-L{RUNTIME_DIR}", "-Wl,--gc-sections")
with hung(static) as pid:
    explains("a static program", why(pid))
    core = gcore(pid, "static.core")
explains("its core", why(static, core))
execute("strip", static, "-o", "bare")
shows("static and stripped", why("bare", core), "^Note: .*statically and stripped")

# A stripped runtime in a directory of its own, which is then moved and changed.
home = Path("machine").resolve()
home.mkdir()
runtime = home / "libgomp.so.1"
execute("strip", RUNTIME_DIR / "libgomp.so.1", "-o", runtime)
with running(program, env={"LD_LIBRARY_PATH": str(home)}) as process:
    settle(process.pid)
    explains("a stripped runtime", why(process.pid))
    core = gcore(process.pid, "moved.core")
    maps = Path(f"/proc/{process.pid}/maps").read_text()
    for path in {
        *re.findall(r"/.*\.so.*", maps),
        *re.findall(r"/\S+", execute("ldd", program).stdout),
    }:
        copy = Path(f"sys root{path}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    runtime.unlink()
    refuses(
        "a core without its runtime",
        why(program, core),
        "cannot find.*libgomp.*--sysroot",
    )
    explains("a core with a sysroot", why("--sysroot", "sys root", program, core))
    build(
        "library.c", "-shared", "-fPIC", "-Wl,-soname,libgomp.so.1", name=str(runtime)
    )
    refuses(
        "a core whose runtime was replaced", why(program, core), "libgomp.*--sysroot"
    )

doomed = Path(shutil.copy(program, "doomed")).resolve()
with hung(doomed) as pid:
    doomed.unlink()
    explains("a process whose program was deleted", why(pid))

unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child"]
if not shutil.which("unshare") or execute(*unshare, "true").returncode != 0:
    unsupported("PID namespaces need unshare, and the right to use it")
else:
    with running(*unshare, GOMPD, "run", program) as process:
        pid = int(wait_until(lambda: execute("pgrep", "-P", str(process.pid)).stdout))
        wait_until(lambda: len(os.listdir(f"/proc/{pid}/task")) == 2)
        settle(pid)
        explains("a process in a PID namespace", why(pid))
        explains("its core", why(program, gcore(pid, "namespace.core")))

    # As in a container, the program and its runtime exist only in its own mounts.
    hidden = Path("hidden").resolve()
    hidden.mkdir()
    script = 'mount -t tmpfs none "$0" && cp "$@" "$0" && '
    script += 'LD_LIBRARY_PATH=$0 exec "$0/${1##*/}"'
    files = hidden, program, RUNTIME_DIR / "libgomp.so.1"
    with running("unshare", "-Urm", "sh", "-c", script, *files) as process:
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) == 2)
        settle(process.pid)
        explains("a process in a mount namespace", why(process.pid))

for path in (*Path().rglob("*.core"), *Path().glob("*/core*")):
    path.unlink(missing_ok=True)

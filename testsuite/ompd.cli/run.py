# "gompd run" changes the runtime and nothing else.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from as_user import (
    GOMPD,
    RUNTIME_DIR,
    build,
    can_build,
    check,
    execute,
    gompd,
    has_libdw,
    in_gdb,
    shows,
    unsupported,
    write_source,
)

OURS = os.path.realpath(RUNTIME_DIR / "libgomp.so.1")
CC = shlex.split(os.environ["OMPD_CC"])


def state(*prefix, environment, prepare):
    """Return the environment and the signals that a program finds."""
    return subprocess.run(
        [*prefix, shutil.which("cat"), "/proc/self/environ", "/proc/self/status"],
        env=environment,
        preexec_fn=prepare,
        restore_signals=True,
        capture_output=True,
    ).stdout.split(b"\0")


def signals_of(status):
    return [x for x in status.splitlines() if x.startswith((b"SigIgn", b"SigBlk"))]


def change_signals():
    for number in (signal.SIGPIPE, signal.SIGINT, signal.SIGCHLD):
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])


ENVIRONMENT = {
    b"BASH_FUNC_module%%": b"() { :\n}",
    b"ODD": b"\xff",
    b"PYTHONHOME": b"/none",
}
for name, prepare in (("default", None), ("changed", change_signals)):
    *plain, plain_status = state(environment=ENVIRONMENT, prepare=prepare)
    *ours, status = state(GOMPD, "run", environment=ENVIRONMENT, prepare=prepare)
    kept = [x for x in ours if not x.startswith(b"LD_LIBRARY_PATH=")]
    check(f"the environment passes through, {name} signals", kept == plain, ours)
    check(
        f"{name} signals pass through",
        signals_of(status) == signals_of(plain_status),
        status,
    )

result = gompd("run", "printenv", "LD_LIBRARY_PATH", env={"LD_LIBRARY_PATH": "/a:/b"})
shows("the user's library path follows ours", result.stdout, r"\A[^:]+:/a:/b$")
result = gompd("run", "printenv", "LD_LIBRARY_PATH", env={"LD_LIBRARY_PATH": ""})
shows("an empty one adds no current directory", result.stdout, r"\A[^:]+$")

with subprocess.Popen(
    [GOMPD, "run", "sh", "-c", "echo $$; exit 7"], stdout=subprocess.PIPE
) as child:
    check("the pid is the same", int(child.stdout.read()) == child.pid)
check("the exit status is the program's", child.returncode == 7)
result = gompd("run", "printf", "[%s]", "--help", "--", "a b", "")
check("arguments pass through", result.stdout == "[--help][--][a b][]", result)
check("input passes through", gompd("run", "--", "cat", input="text").stdout == "text")

# Another libgomp, where an RPATH finds it first.
other = Path("other lib").resolve()
other.mkdir()
shutil.copy(OURS, other / "libgomp.so.1")
SHOW_MAPS = (
    'char c[99]; sprintf (c, "cat /proc/%d/maps", getpid ()); return system (c);'
)
HEADERS = "".join(f"#include <{h}.h>\n" for h in ("dlfcn", "stdio", "stdlib", "unistd"))
linked = write_source(
    "linked.c",
    f"{HEADERS}#include <omp.h>\nint main () {{ omp_get_wtime (); {SHOW_MAPS} }}",
)
loading = write_source(
    "loading.c",
    f"{HEADERS}int main (int n, char **v) "
    f"{{ dlopen (v[n - 1], RTLD_NOW); {SHOW_MAPS} }}",
)
rpath = f"-Wl,--disable-new-dtags,-rpath,{other}"
execute(*CC, loading, rpath, "-o", "loading")
with_rpath = build(linked, rpath, name="rpath")
library = build(linked, "-shared", "-fPIC", "-Dmain=show", rpath, name="libshow.so")
by_library = Path("by-library").resolve()
execute(
    *CC,
    write_source("show.c", "int show (); int main () { return show (); }"),
    library,
    "-o",
    by_library,
)
check("the RPATH works without us", str(other) in execute(with_rpath).stdout)
for name, command in {
    "a plain program": [build(linked)],
    "an RPATH": [with_rpath],
    "a RUNPATH": [
        build(linked, f"-Wl,--enable-new-dtags,-rpath,{other}", name="runpath")
    ],
    "a child with an RPATH": ["sh", "-c", f"{with_rpath}; true"],
    "an RPATH behind a launcher": ["env", "A=1", "nice", "-n", "1", with_rpath],
    "a library with an RPATH": [by_library],
    "dlopen with an RPATH": ["./loading", "libgomp.so.1"],
    "dlopen of a path": ["./loading", other / "libgomp.so.1"],
    "Python": [
        sys.executable,
        "-c",
        "import ctypes; ctypes.CDLL('libgomp.so.1'); "
        "print(open('/proc/self/maps').read())",
    ],
}.items():
    result = gompd("run", *command)
    runtimes = {
        x.split(None, 5)[5] for x in result.stdout.splitlines() if "/libgomp.so" in x
    }
    check(f"our runtime for {name}", runtimes == {OURS} and not result.stderr, result)
for name, command in {
    "a launcher": ["env", "LD_LIBRARY_PATH=/none", with_rpath],
    "a script": [
        sys.executable,
        "-c",
        f"import os; os.system('LD_LIBRARY_PATH= {with_rpath}')",
    ],
}.items():
    shows(
        f"{name} resets the library path",
        gompd("run", *command).stdout,
        f"{other}/libgomp",
    )
show_own = write_source("own.c", Path(linked).read_text().replace("(c)", '("env")'))
given = {"GLIBC_TUNABLES": "glibc.malloc.check=0"}
shows(
    "the children of a program with an RPATH are not audited",
    gompd("run", build(show_own, rpath, name="own"), env=given).stdout,
    r"^GLIBC_TUNABLES=glibc.malloc.check=0$",
    never=["gompd-audit"],
)
(maps,) = in_gdb([with_rpath], "run")
shows("our runtime for an RPATH in gdb", maps, OURS, never=[str(other)])
result = gompd("run", "cat", "/proc/self/maps")
shows(
    "no runtime for a program that wants none",
    result.stdout,
    "libc",
    never=[r"libgomp\.so"],
)

# A program linked to a libgomp from the future.
Path("future").mkdir()
write_source("future.map", "GOMP_99.0 { global: GOMP_future; };")
execute(
    *CC,
    "-shared",
    "-fPIC",
    write_source("future.c", "void GOMP_future (void) { }"),
    "-Wl,-soname,libgomp.so.1,--version-script,future.map",
    "-o",
    "future/libgomp.so.1",
)
caller = write_source(
    "new.c", "void GOMP_future (void); int main () { GOMP_future (); }"
)
execute(*CC, caller, "future/libgomp.so.1", "-o", "too-new")

execute(
    *CC,
    caller,
    "future/libgomp.so.1",
    f"-Wl,-rpath,{Path('future').resolve()}",
    "-o",
    "new",
)
result = gompd("run", "./new")
shows("too new, with a libgomp of its own", result.stderr, "GOMP_99.*runs on its own")
check("it runs on that", result.returncode == execute("./new").returncode == 0, result)

for name, arguments, status, pattern in (
    (
        "too new a program",
        ["run", "./too-new"],
        126,
        r"newer libgomp.*GOMP_99\.0.*--with-gcc-source",
    ),
    ("a missing program", ["run", "./nothing"], 127, r"cannot find \./nothing"),
    ("a program not in PATH", ["run", "too-new"], 127, r"write \./too-new"),
    ("a file that is no program", ["run", "./new.c"], 126, r"Permission denied"),
):
    result = gompd(*arguments)
    shows(name, result.stderr, rf"\Agompd: .*{pattern}.*\n\Z")
    check(f"{name}: exit status", result.returncode == status, result)

# What the flag is for needs Yama; see testsuite/yama/.
ALLOWING = "run", "--allow-attach"
FORKS = write_source(
    "forks.c",
    """#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>
int main (void)
{
  int status;
  if (errno != 0) return 1;
  if (fork () == 0) return errno == 0 ? 7 : 2;
  wait (&status);
  return WEXITSTATUS (status);
}
""",
)
for flags in (
    ["-O0"],
    ["-static"],
    ["-fsanitize=address"],
    ["-static-libasan", "-fsanitize=address"],
):
    if not can_build(*flags):
        continue
    for report in [], ["--report", "."]:
        forks = build(FORKS, *flags)
        alone, allowed = execute(forks), gompd(*ALLOWING, *report, forks)
        check(
            f"--allow-attach {' '.join([*report, *flags])}: the same end",
            (allowed.returncode, allowed.stderr) == (alone.returncode, alone.stderr),
            (alone, allowed),
        )
if shutil.which("musl-gcc"):
    execute("musl-gcc", FORKS, "-o", "on-musl")
    result = gompd(*ALLOWING, "sh", "-c", "./on-musl")
    check("--allow-attach: a child on musl", result.returncode == 7, result)
    result = gompd("run", "--report", ".", "sh", "-c", "./on-musl")
    check("--report: a child on musl", result.returncode == 7, result)
else:
    unsupported("a child on musl needs musl-gcc, from musl-tools")
shows(
    "--allow-attach twice keeps LD_PRELOAD, and adds one entry",
    gompd(
        *(*ALLOWING, GOMPD, *ALLOWING, "printenv", "LD_PRELOAD"),
        env={"LD_PRELOAD": "libm.so.6"},
    ).stdout,
    r"\Alibm\.so\.6:[^:]*gompd-allow-attach[^:]*\Z",
)

# An installation that has lost its libgomp.
if os.environ["OMPD_STANDALONE"] == "1":
    for part in "bin", "gdb-python":
        shutil.copytree(Path(GOMPD).parent.parent / part, f"partial/{part}")
    result = execute("partial/bin/gompd", "run", "true")
    shows("a missing runtime", result.stderr, r"\Agompd: .*is missing; install")

# Inside GCC, installing libdw would not be enough.
if not has_libdw() and os.uname().machine == "x86_64":
    text = gompd("profile", "--", "true").stderr
    shows("a profile without libdw", text, r"\Agompd: .*libdw-dev.*outside GCC")

for arguments, status, pattern in (
    (["--help"], 0, r"^Usage: gompd run"),
    (["--version"], 0, r"\Agompd \d+\.\d+"),
    (["why", "--help"], 0, r"--json"),
    (["run", "--help"], 0, r"gompd run \[OPTIONS\] PROGRAM"),
    (["run"], 2, r"name the program"),
    (["nonsense"], 2, r'no command "nonsense"'),
    ([], 2, r"^Usage:"),
):
    result = gompd(*arguments)
    name = " ".join(["gompd", *arguments])
    shows(name, result.stderr if status else result.stdout, pattern)
    check(f"{name}: exit status", result.returncode == status, result)

# Whatever starts without gompd starts with it, and on our libgomp.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import shlex
import shutil
from pathlib import Path

from as_user import (
    GOMPD,
    RUNTIME_DIR,
    check,
    execute,
    gompd,
    shows,
    unsupported,
    write_source,
)
from watched import outcome

CC = shlex.split(os.environ["OMPD_CC"] + " " + os.environ["OMPD_OPENMP_FLAGS"])
OURS = os.path.realpath(RUNTIME_DIR / "libgomp.so.1")

SOURCE = write_source(
    "program.c",
    r"""#define _GNU_SOURCE
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
const char *__asan_default_options (void) { return "detect_leaks=0"; }
int main (void) {
  Dl_info info;
#pragma omp parallel num_threads(2)
  omp_get_wtime ();
  dladdr (dlsym (RTLD_NEXT, "omp_get_wtime"), &info);
  puts (info.dli_fname);
}""",
)
tls = write_source("tls.c", "__thread char big[2048]; char *get (void) { return big; }")
execute(*CC, "-shared", "-fPIC", "-ftls-model=initial-exec", tls, "-o", "libtls.so")
other = Path("other").resolve()
other.mkdir()
shutil.copy(OURS, other / "libgomp.so.1")

KINDS = {
    "initial-exec TLS": ["-Wl,--no-as-needed", os.path.abspath("libtls.so")],
    "jemalloc": ["-Wl,--no-as-needed", "-l:libjemalloc.so.2"],
    "ThreadSanitizer": ["-fsanitize=thread"],
    "LeakSanitizer": ["-fsanitize=leak"],
    "AddressSanitizer": ["-fsanitize=address"],
    "a static AddressSanitizer": ["-fsanitize=address", "-static-libasan"],
}
# ThreadSanitizer does not know how libgomp's threads wait for each other.
QUIET = {"TSAN_OPTIONS": "report_bugs=0"}

for kind, flags in KINDS.items():
    for how, link in (
        ("", []),
        (", with an RPATH", [f"-Wl,--disable-new-dtags,-rpath,{other}"]),
    ):
        built = execute(*CC, SOURCE, *flags, *link, "-o", "program")
        if built.returncode or execute("./program", env=QUIET).returncode:
            unsupported(f"{kind} does not work here")
            break
        plain, watched = (
            gompd("run", "./program", env=QUIET),
            outcome("./program", env=QUIET),
        )
        for name, status, output, errors in (
            ("run", plain.returncode, plain.stdout, plain.stderr),
            ("watched", watched.returncode, watched.out, watched.err),
        ):
            seen = status, os.path.realpath(output.strip()), errors
            check(f"{kind}{how}: {name}", seen == (0, OURS, ""), seen)

execute(*CC, SOURCE, "-o", "program")
if shutil.which("valgrind"):
    ended = outcome("valgrind", "-q", "--error-exitcode=9", "./program")
    check(
        "valgrind finds nothing", (ended.returncode, ended.err) == (0, ""), ended.told
    )
else:
    unsupported("needs valgrind")

bare = Path(write_source("bare script", 'echo "$0" "$1"; exit 5\n'))
bare.chmod(0o755)
for name, path in ("by its path", str(bare)), ("from PATH", bare.name):
    done = gompd(
        "run", path, "a b", env={"PATH": f"{bare.parent}:{os.environ['PATH']}"}
    )
    seen = done.returncode, done.stdout
    check(f"a script without #!, {name}", seen == (5, f"{bare} a b\n"), done)
damaged = Path(write_source("damaged", "\0echo no\n"))
damaged.chmod(0o755)
check("a binary is no such script", gompd("run", damaged).returncode == 126)

gone = "sh", "-c", 'mkdir gone && cd gone && rmdir ../gone && exec "$@"', "sh"
for name, options in (
    ("run", []),
    ("with a relative directory", ["--report", "reports"]),
):
    for program in os.path.abspath("program"), "../program":
        done = execute(*gone, GOMPD, "run", *options, program)
        text = f"{done.stdout}{done.stderr}status {done.returncode}"
        shows(
            f"in a deleted directory, {name}, {program[:2]}",
            text,
            "libgomp",
            "status 0",
        )
ended = outcome(os.path.abspath("program"), before=gone)
check(
    "in a deleted directory, watched",
    ended.returncode == 0 and not ended.err,
    ended.told,
)

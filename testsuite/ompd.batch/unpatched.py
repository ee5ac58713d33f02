# Reports on a package's own copy of libgomp, and on one that is linked statically.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from as_user import SCENARIOS, at, build, check, execute, shows
from watched import kinds, outcome

KILL = {"options": ["--kill-if-stuck"]}
COPY = "libgomp-a34b3233.so.1.0.0"


def on_own_copy(source):
    """Bind SOURCE to a renamed copy of the ordinary libgomp, as a wheel does."""
    program = build(
        source, "-O2", "-Wl,-rpath,$ORIGIN", name=f"own-{Path(source).stem}"
    )
    ordinary = re.search(r"libgomp.* => (\S+)", execute("ldd", program).stdout)[1]
    execute("patchelf", "--set-soname", COPY, shutil.copy(ordinary, COPY), check=True)
    execute("patchelf", "--replace-needed", "libgomp.so.1", COPY, program, check=True)
    return program


def static(source):
    return build(source, "-static", "-O2")


def is_reported(name, ended, number, reason, kind, *patterns):
    seen = [(r["batch"]["reason"], kinds(r)[:1]) for r in ended.reports]
    is_patched = any(x["patched"] for r in ended.reports for x in r.get("runtimes", ()))
    holds = (ended.returncode, seen) == (-number, [(reason, [kind])])
    check(name, holds and not is_patched, ended.told)
    shows(f"{name}: the text", ended.text, *patterns)


for make in on_own_copy, static:
    for source, kind, *patterns in (
        ("lock-cycle.c", "all-asleep", "savings_lock", "omp_set_lock (to)"),
        ("barrier-mismatch.c", "barrier-mismatch", "smooth", "field[i] += 1"),
    ):
        ended = outcome(make(source), **KILL)
        told = patterns[0], at(source, patterns[1])
        is_reported(
            f"{make.__name__} {kind}", ended, signal.SIGKILL, "stuck", kind, *told
        )

ended = outcome(on_own_copy("crash-in-task.c"))
told = at("crash-in-task.c", "*cell += 1"), r"#\d+ +main"
is_reported("a crash", ended, signal.SIGSEGV, "crash", "crash", *told)

# These end well, though threads sleep for long or look stuck meanwhile.
sources = sorted(SCENARIOS.glob("unharmed/*.c"))
programs = [on_own_copy(f"unharmed/{source.name}") for source in sources]
with ThreadPoolExecutor(len(programs)) as pool:
    for source, ended in zip(sources, pool.map(lambda x: outcome(x, **KILL), programs)):
        check(f"{source.name} is unharmed", ended.returncode == 0, ended.told)

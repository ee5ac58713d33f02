# Under a sanitizer a bad exit leaves its report, and signals stay the sanitizer's.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import signal

from as_user import (
    PATIENCE,
    at,
    build,
    can_build,
    check,
    execute,
    settle,
    shows,
    unsupported,
    write_source,
)
from watched import kinds, outcome, watching

BOUNDS = "deaths/bounds-check.f90"
SOURCE = write_source(
    "ends.c",
    r"""#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int *volatile nowhere;
int main (int argc, char **argv) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 0)
    while (argv[1][0] != 'w') pause ();
  else switch (argv[1][0]) {
    case 'e': exit (3);
    case 'f': *nowhere = 1;
    case 'h': puts ("ready"); fflush (stdout);
  }
  return 7;
}""",
)
# ThreadSanitizer does not know how libgomp's threads wait for each other.
QUIET = {
    "TSAN_OPTIONS": "report_bugs=0:atexit_sleep_ms=0",
    "ASAN_OPTIONS": "detect_leaks=0",
}

for sanitizer in "address", "thread":
    flag = f"-fsanitize={sanitizer}"
    if not can_build(flag):
        continue
    program = build(SOURCE, flag)
    if execute(program, "well", env=QUIET).returncode != 7:
        unsupported(f"{flag} does not work here")
        continue
    for case, wanted in ("well", []), ("exit", [["exit-in-region"]]), ("fault", []):
        run, alone = (how(program, case, env=QUIET) for how in (outcome, execute))
        seen = run.returncode, list(map(kinds, run.reports))
        check(f"{flag}: {case}", seen == (alone.returncode, wanted), run.told)
    with watching(program, "hang", env=QUIET) as process:
        process.stdout.readline()
        settle(process.pid)
        process.terminate()
        check(f"{flag}: SIGTERM ends it", process.wait(PATIENCE) == -signal.SIGTERM)
    if fortran := build(BOUNDS, flag, "-fcheck=bounds"):
        shows(
            f"{flag}: a Fortran runtime error",
            outcome(fortran, env=QUIET).text,
            rf"^Fatal error: .*OpenMP 1/2.* {at(BOUNDS, 'a(k) = i')}",
            "Index '101' of dimension 1",
        )

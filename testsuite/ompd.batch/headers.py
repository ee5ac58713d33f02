# A crash in code from the toolchain's headers is put down to the program's line.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os

from as_user import at, build, check, shows, unsupported, write_source
from watched import outcome

FAULT = """\
#include <{header}>
static void *volatile nowhere;
static volatile int size = 64;
__attribute__ ((noinline)) static int fill (void)
{{
  {statement}; /* fault */
  return size;
}}
int main (void)
{{
#pragma omp parallel num_threads(2)
  fill ();
}}
"""
CLEAR = "string.h", "memset (nowhere, 1, size)"
STORE = "emmintrin.h", "_mm_store_pd (nowhere, _mm_set1_pd (size))"


def moved(old, new):
    """Return the flag that makes it look as if the headers in OLD were in NEW."""
    return f"-fdebug-prefix-map={old}={new}"


def blames(name, code, *flags, file=None):
    text = FAULT.format(header=code[0], statement=code[1])
    source = write_source(f"{name}.c", text)
    ended = outcome(build(source, "-O2", *flags), settles=True)
    place = file or f"fill at {at(source, '/* fault */')}"
    shows(name, ended.text, rf"^Crash: .* in {place}")


FORTIFY = "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"
for name, home in (
    ("system", "/usr/include"),
    ("sysroot", "/opt/conda/x86_64-conda-linux-gnu/sysroot/usr/include"),
):
    blames(name, CLEAR, *FORTIFY, moved("/usr/include", home))
mine = moved("/usr/include", "/home/ann/model/include")
blames("own-header", CLEAR, *FORTIFY, mine, file="memset at string_fortified.h")

if os.uname().machine == "x86_64":
    blames("intrinsic", STORE)
    blames("module", STORE, moved("/usr", "/apps/gcc/12/bin/.."))
else:
    unsupported("needs x86-64")

# The header's line can then be read, and has none of the program's names.
os.symlink("/usr/include/c++", "libstdc++-v3")
uninstalled = moved("/usr/include/c++", os.path.abspath("libstdc++-v3"))
if program := build("race.cc", "-O2", uninstalled):
    race = outcome(program, settles=True).reports[0]["findings"][0]["race"]
    check("an uninstalled C++ library", race and "list" in race["variables"], race)

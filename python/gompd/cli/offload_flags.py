# "gompd offload-flags": what links the device library that has our hooks.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import os

import gompd
from gompd import CannotLook

USAGE = """\
Usage: gompd offload-flags

Print the flag for gcc, g++ or gfortran that links the libgomp for NVIDIA GPUs
whose threads cuda-gdb can examine:

  gcc -fopenmp -g -foffload=nvptx-none $(gompd offload-flags) program.c

Devices, target regions and mappings are seen from the host without it."""


def main(arguments: list[str]) -> int:
    if arguments in (["--help"], ["-h"]):
        print(USAGE)
        return 0
    if arguments:
        raise CannotLook("offload-flags takes no arguments.")
    directory = os.path.join(gompd.runtime_dir, "nvptx-none")
    if not os.path.isfile(os.path.join(directory, "libgomp.a")):
        raise CannotLook(
            f"there is no {directory}/libgomp.a; install GCC's offload compiler and "
            "newlib's source (Debian: gcc-12-offload-nvptx newlib-source), "
            "and build gompd again."
        )
    if any(character.isspace() for character in directory):
        raise CannotLook(
            f'GCC splits this flag at blanks, and "{directory}" has one; '
            "copy that directory elsewhere and pass "
            "-foffload-options=nvptx-none=-LDIRECTORY."
        )
    print(f"-foffload-options=nvptx-none=-L{directory}")
    return 0

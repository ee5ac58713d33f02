# The symbols by which libgompd finds its way in the file of a runtime.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import re

from gompd import elf

LAYOUT = "gompd_layout"
# Every OpenMP runtime defines this, a static link takes it, and nothing else has
# a reason to.  An unpatched libgomp is known by its address.
ANCHOR = "omp_in_final"

_NAMES = re.compile(rb"(?:GOMP|gompd?|omp|acc)_\w+(?=\0|@@)")


def of_file(image: elf.Image) -> dict[str, int]:
    """Return where IMAGE defines each, before it is loaded."""
    return {name.decode(): address for name, address in image.symbols(_NAMES)}

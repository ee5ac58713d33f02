# How to get a program onto our libgomp, for every message that advises it.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from collections.abc import Sequence

import gompd
from gompd.model.code import Module


def use_our_runtime(instead_of: Module) -> str:
    if instead_of.is_program or not instead_of.name.startswith("libgomp"):
        return f"link {instead_of.name} again with -L{gompd.runtime_dir}"
    if instead_of.name.startswith("libgomp.so"):
        return 'start the program again with "gompd run"'
    return f"replace {instead_of.path} with a copy of {gompd.runtime_dir}/libgomp.so.1"


def for_unrecorded(unpatched: Sequence[Module], missing: str) -> str:
    """Return the sentence for what is MISSING, as the runtimes are UNPATCHED."""
    cure = " and ".join(dict.fromkeys(map(use_our_runtime, unpatched)))
    return f"an unpatched libgomp does not record {missing}; to see that, {cure}."

# Finding the OpenMP runtimes of the process.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd.hosts.gdb import debugger, modules, symbols
from gompd.hosts.gdb.modules import Module

# Every OpenMP runtime defines this, and nothing else has a reason to.
_MARK_OF_RUNTIME = "omp_get_max_active_levels"
_MARK_OF_OURS = "ompd_bp_target_begin"
_LAYOUT = "gompd_layout"


def defining(function: str) -> list[Module]:
    found = map(modules.module_at, symbols.definitions_of(function))
    return list(dict.fromkeys(module for module in found if module is not None))


@debugger.cached
def layouts() -> list[int]:
    """Return the address of the layout table of each runtime that has one."""
    first = symbols.address_of(_LAYOUT)
    if first is None:
        return []
    if len(defining(_MARK_OF_OURS)) > 1:
        return sorted({first, *symbols.addresses_matching(_LAYOUT)})
    return [first]


@debugger.cached
def loaded() -> list[Module]:
    """Return the modules that hold an OpenMP runtime of any make."""
    ours = [module for module in map(modules.module_at, layouts()) if module]
    return list(dict.fromkeys([*ours, *defining(_MARK_OF_RUNTIME)]))


def is_ours(module: Module) -> bool:
    return module in map(modules.module_at, layouts())

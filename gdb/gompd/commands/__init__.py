# What the user types in gdb.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

# These modules load with every gdb, so they import the layers below them only
# when a command is used.
from gompd.commands import control, explain, frame_filter, functions, info, mi, stack


def register() -> None:
    for module in (explain, info, stack, control, functions, frame_filter, mi):
        module.register()

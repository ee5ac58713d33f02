# OpenMP commands for gdb, and the gompd tool.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

# The package has four layers, each of which uses only those before it:
#   *.py       helpers that need no gdb
#   target/    reads the program, through gdb and libgompd
#   views/     turns what was read into text, JSON and DOT
#   commands/  what the user types in gdb
# cli/ is the gompd tool.  It runs outside gdb and uses only the first layer.

# Where our libgomp and libgompd are.  Set before anything else is used.
runtime_dir = ""


class CannotLook(Exception):
    """The program cannot be examined.  The message gives cause and cure."""


def register(our_runtime_dir: str) -> None:
    """Add the commands to the running gdb."""
    global runtime_dir
    runtime_dir = our_runtime_dir

    from gompd import commands

    commands.register()

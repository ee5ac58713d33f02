# "gompd gdb": gdb with our commands, and our libgomp for what it starts.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import os

import gompd
from gompd.cli import launch

# The system's gdbinit may have loaded the package of another installation.
UNLOAD = (
    "python import sys; [sys.modules.pop(name) for name in list(sys.modules) "
    "if name.partition('.')[0] == 'gompd']"
)


def main(arguments: list[str]) -> int:
    environment = launch.original_environment()
    settings = launch.runtime_settings(environment)
    if b"OMP_DEBUG" not in environment:
        settings[b"OMP_DEBUG"] = b"enabled"
    register = launch.python_command("gompd", "register", gompd.runtime_dir)
    options = ["-iex", UNLOAD, "-iex", register]
    for name, value in settings.items():
        if b"\n" in value:
            raise launch.CannotStart(f"{name.decode()} has a line break; remove it.")
        options += ["-iex", os.fsdecode(b"set environment %s=%s" % (name, value))]
    command = [launch.gdb_program(), *options, *arguments]
    launch.become(command, environment, launch.GDB_HINT)

# "gompd run": become a program, on our libgomp.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess

import gompd
from gompd import elf, words
from gompd.cli import launch, watching


def _check_runtime_suits(program: str, environment: launch.Environment) -> None:
    """Refuse with the cure, where the dynamic loader would only be cryptic."""
    runtime = f"{gompd.runtime_dir}/libgomp.so.1"
    try:
        with elf.File(program) as image, elf.File(runtime) as ours:
            loader = image.interpreter()
            same_machine = image.machine == ours.machine
    except (OSError, elf.NotElf):
        return
    if loader is None or not os.path.exists(loader):
        return
    if not same_machine:
        raise launch.CannotStart(
            f"{program} is for another kind of machine than {runtime}; "
            "build libgompd with the compiler and options that built the program."
        )
    # The loader checks the program's libraries too, and runs none of them.
    listing = subprocess.run(
        [loader, "--list", os.path.realpath(program)],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    missing = re.findall(
        r"libgomp\.so\.1: version `([^']+)' not found",
        os.fsdecode(listing.stdout + listing.stderr),
    )
    if missing:
        raise launch.CannotStart(
            f"{program} needs a newer libgomp than ours, one with "
            f"{words.series(sorted(set(missing)))}; build libgompd again, with "
            "--with-gcc-source naming the GCC release that compiled the program."
        )


def prepare(program: str) -> launch.Environment:
    """Return the environment that puts PROGRAM on our libgomp."""
    environment = launch.original_environment()
    environment.update(launch.runtime_settings(environment))
    path = shutil.which(program)
    if path is not None:
        _check_runtime_suits(path, environment)
    return environment


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="gompd run",
        usage="gompd run [OPTIONS] PROGRAM [ARGS...]",
        description='Run PROGRAM on a libgomp that "gompd why" and gdb can examine.',
        allow_abbrev=False,
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    watching.add_to(parser)
    options = parser.parse_args(arguments)
    command = options.command
    if command[:1] == ["--"]:
        del command[0]
    if not command:
        parser.error("name the program to run")
    beside_us = "/" not in command[0] and os.path.isfile(command[0])
    hint = f" in PATH; write ./{command[0]} for the one here" if beside_us else ""
    environment = prepare(command[0])
    watching.start_if_asked(parser, options, environment)
    launch.become(command, environment, hint)

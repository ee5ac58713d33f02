# "gompd why": print the explanation of a process or a core file.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import argparse
import json
import os
import signal
import sys

from gompd import CannotLook, report, words
from gompd.cli import look
from gompd.cli.watching import seconds
from gompd.jobs import merge

DEFAULT_TIMEOUT = 600


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="gompd why",
        usage="gompd why [OPTIONS] PID...\n       gompd why [OPTIONS] PROGRAM CORE\n"
        "       gompd why [--json] DIR",
        description="Explain why an OpenMP program hangs or crashed.  "
        "A process is left as it was.",
        epilog="Exit status: 0 nothing proven, 1 stuck or crashed, 2 could not look.",
        allow_abbrev=False,
    )
    parser.add_argument("targets", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--sysroot", metavar="DIR", help="find the program's libraries under DIR"
    )
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="give up after this long (default: %(default)s)",
    )
    return parser.parse_intermixed_args(arguments)


def _look(options: argparse.Namespace) -> report.Record:
    how = look.Options(options.json, options.timeout, options.sysroot)
    targets = options.targets
    if len(targets) == 1 and targets[0].isascii() and targets[0].isdigit():
        return look.at_process(int(targets[0]), how)
    if len(targets) == 2:
        return look.at_core(targets[0], targets[1], how)
    raise CannotLook(
        'name a process by its id, "gompd why PID", '
        'a directory of reports, "gompd why DIR", '
        'or a program and its core file, "gompd why PROGRAM CORE".'
    )


def _interrupted(number: int, _frame: object) -> None:
    raise CannotLook(f"interrupted by {signal.Signals(number).name}.")


def _write(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "backslashreplace"))
        sys.stdout.flush()
    except OSError as error:
        # Keep Python from trying again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise CannotLook(f"cannot write the answer: {error.strerror}.") from None


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupted)
    try:
        if merge.is_wanted(options.targets):
            merged = merge.of(options.targets, options.timeout)
            _write(merged.text(options.json))
            return merged.status()
        answer = _look(options)
    except CannotLook as error:
        if options.json:
            failure = {"schema": report.SCHEMA, "error": str(error), "findings": []}
            _write(json.dumps(failure) + "\n")
        raise
    _write(
        json.dumps(answer) + "\n"
        if options.json
        else words.as_text(report.lines(answer))
    )
    return int(any(map(report.is_proven, answer["findings"])))

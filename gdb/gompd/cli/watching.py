# The options of "gompd run" that start a watcher.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import argparse
import os

from gompd.cli import launch


def seconds(text: str) -> float:
    if not 0 < float(text) < 1e9:
        raise ValueError
    return float(text)


def add_to(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report",
        metavar="DIR",
        help="write a report into DIR if PROGRAM crashes, is proven stuck, "
        'or gets a scheduler\'s signal; "gompd why DIR" reads it',
    )
    parser.add_argument(
        "--timeout", type=seconds, metavar="SECONDS", help="also report after this long"
    )
    parser.add_argument(
        "--kill-if-stuck", action="store_true", help="end PROGRAM if it is proven stuck"
    )


def start_if_asked(
    parser: argparse.ArgumentParser,
    options: argparse.Namespace,
    environment: launch.Environment,
) -> None:
    if options.report is None:
        if options.timeout or options.kill_if_stuck:
            parser.error("--timeout and --kill-if-stuck need --report DIR")
        return
    from gompd.jobs import start

    directory = os.path.abspath(options.report)
    start.watched(
        start.Options(directory, options.timeout, options.kill_if_stuck), environment
    )

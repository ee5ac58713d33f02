# "gompd profile": sample a process, and say where its time goes.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import argparse
import contextlib
import json
import math
import os
import signal
import sys
from collections.abc import Iterator

from gompd import CannotLook, complain, launch, proc, report, runtime_symbols, words
from gompd.cli import cluster, output, sampling
from gompd.cli.watching import seconds
from gompd.explain.profiles import folded, job, record, text, timeline
from gompd.jobs import census, slurm
from gompd.profiles import sampler
from gompd.profiles.child import Child
from gompd.profiles.crew import Crew
from gompd.profiles.session import Session, await_ranks, is_starting

DEFAULT_DURATION = 10
# How much longer than the sampling a node may take.
_NODE_SECONDS = 120
_ERASE = "\r\033[K"


def _parse(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Return the options, and the command to start if there is one."""
    parser = argparse.ArgumentParser(
        prog="gompd profile",
        usage="gompd profile [OPTIONS] PID\n"
        "       gompd profile [OPTIONS] --slurm JOBID\n"
        "       gompd profile [OPTIONS] -- PROGRAM [ARGS...]",
        description="Say where the time of an OpenMP program goes, and what would win "
        "it back.  Ctrl-C gives the result so far.",
        epilog="Exit status: 0, or that of PROGRAM; 2 if it could not be sampled.",
        allow_abbrev=False,
    )
    parser.add_argument("pid", nargs="?", help=argparse.SUPPRESS)
    parser.add_argument(
        "--duration",
        type=seconds,
        metavar="SECONDS",
        help=f"sample for this long (default: {DEFAULT_DURATION} for a PID, and all of "
        "a PROGRAM's run); a PROGRAM is then ended with SIGTERM",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--output",
        metavar="FILE",
        help="write the report there, apart from PROGRAM's output",
    )
    parser.add_argument("--svg", metavar="FILE", help="draw a timeline of the threads")
    parser.add_argument(
        "--folded", metavar="FILE", help="write the stacks, for flame graph tools"
    )
    sampling.add_rate_to(parser)
    cluster.add_to(parser)
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options, command = parser.parse_args(arguments[:split]), arguments[split + 1 :]
    subjects = (options.pid is not None) + bool(command) + bool(options.slurm)
    is_pid = options.pid is None or (options.pid.isascii() and options.pid.isdigit())
    if subjects != 1 or not is_pid:
        parser.error(
            'name a process by its id, or a program after "--", or a job with --slurm'
        )
    if options.slurm and (options.svg or options.folded):
        parser.error("--svg and --folded show one process, so not with --slurm")
    return options, command


def _write_file(path: str, content: str, mode: str = "w") -> None:
    try:
        with open(path, mode, encoding="utf-8", errors="backslashreplace") as file:
            file.write(content)
    except OSError as error:
        raise CannotLook(f"cannot write {path}: {error.strerror}.") from None


@contextlib.contextmanager
def _progress_line() -> Iterator[bool]:
    """Tell whether one can be shown, and erase it in the end."""
    is_shown = False
    with contextlib.suppress(OSError):
        is_shown = os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()

    try:
        yield is_shown
    finally:
        sys.stderr.write(_ERASE * is_shown)


def _sample(
    session: Session, duration: float, crew: Crew, launcher: int | None
) -> None:
    """CREW gets the other ranks of LAUNCHER, as they appear."""

    def show(elapsed: float) -> None:
        limit = f" of {duration:g}" if duration < math.inf else ""
        counts = f"{elapsed:.0f}{limit} s, {words.counted(session.samples(), 'sample')}"
        # With the cursor back at the start, the program's own output covers it.
        sys.stderr.write(f"{_ERASE}Sampling: {counts}; Ctrl-C gives the result.\r")
        sys.stderr.flush()

    def go_on(elapsed: float) -> None:
        if is_shown:
            show(elapsed)
        if launcher is not None:
            crew.recruit(launcher, session.place.get("pid"), elapsed)

    with _progress_line() as is_shown:
        session.sample(duration, go_on)


def _print(answer: report.Record, options: argparse.Namespace) -> None:
    if options.json:
        told = json.dumps(answer) + "\n"
    else:
        whole = answer.get("whole_job")
        told = words.as_text(job.lines(whole) if whole else text.lines(answer))
    if options.output:
        _write_file(options.output, told)
    else:
        output.write(told)


def _tell_job(
    results: list[report.Record],
    silent: list[report.Record],
    options: argparse.Namespace,
) -> None:
    whole = job.make(results, silent)
    if not whole["profiles"]:
        raise CannotLook("{source}: {error}".format_map(whole["unreadable"][0]))
    _print({**whole["profiles"][0], "whole_job": whole}, options)


def _tell(session: Session, crew: Crew, options: argparse.Namespace) -> None:
    others = crew.results()
    profile, host = session.result()
    answer = record.make(profile, host)
    if others:
        own = [{**answer, **session.place}] if session.place else []
        _tell_job(own + others, [], options)
    else:
        _print(answer, options)
    if options.svg:
        _write_file(options.svg, timeline.svg(profile, answer["summary"]))
    if options.folded:
        _write_file(options.folded, words.as_text(folded.lines(profile, host)))


def _of_command(command: list[str], options: argparse.Namespace) -> int:
    child, crew = Child(command), Crew(options.rate)
    sampling.take_over_signals()
    try:
        session = Session(child.pid, True, options.rate)
        _sample(session, options.duration or math.inf, crew, child.pid)
    except CannotLook as error:
        crew.results()
        complain(f"{error}  The program runs on.")
        return child.wait()
    is_cut = not session.is_over()
    if is_cut:
        complain(f"the {options.duration:g} s are over, so {command[0]} gets SIGTERM.")
    try:
        _tell(session, crew, options)
    finally:
        if is_cut:
            os.kill(child.pid, signal.SIGTERM)
        status = child.wait(session.interruption)
    return 0 if is_cut else status


def _ranks_for(pid: int) -> list[int]:
    """Return those that PID stands for, unless a session would find the only one."""
    if runtime_symbols.of_process(pid):
        return []
    launched = census.ranks_under(pid)
    if not launched and (remark := census.elsewhere(pid, "profile")):
        raise CannotLook(remark)
    if len(launched) == 1 and launched[0] in proc.descendants(pid):
        return []
    return sorted(launched, key=lambda rank: not runtime_symbols.of_process(rank))


def _of_process(pid: int, options: argparse.Namespace) -> None:
    """If PID is a launcher, the session takes its first rank, and a crew the rest."""
    launcher = pid if is_starting(pid) else None
    await_ranks(pid)
    launched = _ranks_for(pid)
    session = Session(next(iter(launched), pid), False, options.rate)
    crew, duration = Crew(options.rate), options.duration or DEFAULT_DURATION
    for rank in launched[1:]:
        crew.add(rank, duration)
    _sample(session, duration, crew, launcher)
    _tell(session, crew, options)


def _for_node(options: argparse.Namespace) -> None:
    slurm.greet()
    crew = Crew(options.rate)
    for pid in census.of_slurm_job(options.slurm, slurm.this_node()):
        crew.add(pid, options.duration)
    crew.wait()
    slurm.reply(crew.results())


def _of_slurm_job(options: argparse.Namespace) -> None:
    duration = options.duration or DEFAULT_DURATION
    arguments = ["profile", f"--duration={duration}"]
    arguments += [f"--rate={options.rate}"] if options.rate else []
    results, silent = [], []
    for node, records, error in slurm.on_nodes(
        options.slurm, arguments, duration + _NODE_SECONDS
    ):
        results += records
        silent += [{"source": node, "error": error}] if error else []
    if not (results or silent):
        raise census.nothing_in(options.slurm)
    _tell_job(results, silent, options)


def _profile(options: argparse.Namespace, command: list[str]) -> int:
    sampler.load()
    # Nobody is to learn only after the run that a file cannot be written.
    for path in options.output, options.svg, options.folded:
        if path:
            _write_file(path, "", "a")
    if command:
        return _of_command(command, options)
    sampling.take_over_signals()
    if options.this_node:
        _for_node(options)
    elif options.slurm:
        _of_slurm_job(options)
    else:
        _of_process(int(options.pid), options)
    return 0


def main(arguments: list[str]) -> int:
    options, command = _parse(arguments)
    try:
        return _profile(options, command)
    except (CannotLook, launch.CannotStart) as error:
        if options.json:
            output.write(json.dumps(report.failure(error)) + "\n")
        raise

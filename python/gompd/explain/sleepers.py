# The words for threads that all sleep, with or without a proof that they stay so.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd import words
from gompd.explain.participants import (
    Account,
    details,
    thread_rows,
    threads_in,
)
from gompd.explain.phrases import Narrator, sentence, who
from gompd.model.rows import Finding, Thread

_MAX_NAMED = 2


def _signal_name(number: int) -> str:
    import signal

    known = {each.value: each.name for each in signal.Signals}
    return known.get(number, f"signal {number}")


def _wait(narrator: Narrator, threads: list[Thread]) -> str:
    """Return what THREADS, which are alike, wait for."""
    name, call = narrator.wanted(threads[0]), narrator.position(threads[0]).call_name
    if name:
        return sentence(threads, "[waits|wait]") + f" for {name}"
    if call and not threads[0].wait:
        return sentence(threads, "[is|are]") + f" in {call}"
    return sentence(threads, narrator.activity(threads[0]))


def _assumption(finding: Finding) -> list[str]:
    rule = "  This assumes that no signal handler ends one of these waits"
    if finding.value < 0:
        return [f"{rule}; the handlers cannot be seen here."]
    return [f"{rule}; none is for a timer, I/O or a child."] if finding.value else []


def _proven(narrator: Narrator, finding: Finding) -> Account:
    threads = threads_in(finding.causes or finding.waiters)
    threads = [t for t in threads if not narrator.position(t).other_runtime] or threads
    groups = list(words.grouped(threads, narrator.activity).values())
    waits = [_wait(narrator, group) for group in groups[:_MAX_NAMED]]
    told = words.series(waits) if len(groups) <= _MAX_NAMED else ""
    message = "Deadlock: every thread is asleep, and none is left to wake another"
    cure = (
        "one of these threads was to release, post or signal what is awaited. Take "
        "locks in the same order everywhere and never twice, and end each wait on "
        "every path."
    )
    return Account(
        f"{message}; {told}." if told else f"{message}.",
        details(narrator, finding) + _assumption(finding),
        cure,
    )


def _waker(narrator: Narrator, threads: list[Thread]) -> str:
    activities = {narrator.activity(thread) for thread in threads}
    if len(activities) > 1:
        return who(threads)
    activity = words.agree(len(threads), activities.pop())
    return f"{who(threads)}, which {activity},"


def _unproven(narrator: Narrator, finding: Finding) -> Account:
    able, asleep = threads_in(finding.causes), threads_in(finding.waiters)
    if able:
        waker = _waker(narrator, able)
    elif finding.value < 0:
        waker = "a signal handler, if the program has one,"
    else:
        waker = f"the handler for {_signal_name(finding.value)}"
    subject = sentence(asleep, "[is|are] asleep and cannot move")
    them = words.agree(len(asleep), "[it|them]")
    message = f"Waiting: {subject}; only {waker} might wake {them}."
    # A straggler's account has told of the sleepers already.
    is_told = any(each.kind == "straggler" for each in narrator.process.findings)
    lines = thread_rows(narrator, able) if is_told else details(narrator, finding)
    cure = "unless that is meant to end one of these waits, this is a deadlock."
    return Account(message, lines, cure)


def all_asleep(narrator: Narrator, finding: Finding) -> Account:
    return (_proven if finding.is_stuck else _unproven)(narrator, finding)

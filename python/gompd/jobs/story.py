# A report in one line, free of all that differs between ranks that are alike.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import os
from collections import namedtuple

from gompd import report, words

# TEXT has WHO in the place of THREADS, which are OpenMP's numbers or None.
Story = namedtuple("Story", "text threads")

_WHO = "\0"
_CAUSES = {"forked-child": "a fork from a process with threads"}


def told(story: Story, by_number: bool = True) -> str:
    """Put STORY into words.  Ranks that differ in the numbers leave them out."""
    count = len(story.threads)
    if by_number and None not in story.threads and len(set(story.threads)) == count:
        numbers = sorted(story.threads)
        which = " and ".join(map(str, numbers)) if count < 3 else words.ranges(numbers)
        who = f"OpenMP {words.plural(count, 'thread')} {which}"
    else:
        who = "a thread" if count == 1 else f"{count} threads"
    return str(story.text.replace(_WHO, who))


def _place(thread: report.Record, with_line: bool = True) -> str:
    site = thread["location"] or {}
    function = site.get("function") or os.path.basename(site.get("module") or "")
    if with_line and site.get("line"):
        return f"{function} at {os.path.basename(site['file'])}:{site['line']}"
    return function


def _activity(thread: report.Record) -> str:
    if thread["wait"]:
        doing, link = f"[waits|wait] ({thread['wait']})", " in "
    elif thread["call"]:
        doing, link = f"[is|are] in {thread['call']}", ", called from "
    else:
        doing, link = "[is|are] running", " in "
    # A running thread is on another line each time.
    place = _place(thread, bool(thread["wait"] or thread["call"]))
    return f"{doing}{link}{place}" if place else doing


def _story(text: str, threads: list[report.Record]) -> Story:
    numbers = [thread["thread_num"] for thread in threads]
    return Story(text, tuple(n if n is None else int(n) for n in numbers))


def _commonest(threads: list[report.Record]) -> tuple[str, list[report.Record]]:
    """Return what THREADS do, and which do it.  A call says more than running."""
    groups = words.grouped(threads, _activity)
    doing = min(groups, key=lambda d: (not groups[d][0]["call"], -len(groups[d]), d))
    return words.agree(len(groups[doing]), doing), groups[doing]


def _threads(record: report.Record, parts: list[report.Record]) -> list[report.Record]:
    ids = {part["id"] for part in parts if part["type"] == "thread"}
    return [thread for thread in record["threads"] if thread["id"] in ids]


def _of_proven(record: report.Record, finding: report.Record) -> Story:
    kind = finding["kind"]
    name = _CAUSES.get(kind) or kind.replace("-", " ")
    threads = _threads(record, finding["causes"])
    if kind in report.CRASHES:
        signal = record["batch"]["signal"] if kind == "crash" else None
        text = f"{name} ({signal}) in {_WHO}" if signal else f"{name} in {_WHO}"
    elif kind == "lock-cycle":
        text = f"{name} {'between' if len(threads) > 1 else 'in'} {_WHO}"
    else:
        threads = _threads(record, finding["waiters"]) or threads
        text = f"{name} holds up {_WHO}" if threads else name
    places = words.series(sorted(set(filter(None, map(_place, threads)))), 2)
    return _story(f"{text}, {places}" if places else text, threads)


def of(record: report.Record) -> Story:
    batch = record["batch"]
    if "error" in record:
        what = {"crash": "crash ({}), ", "signal": "got {}, "}.get(batch["reason"], "")
        cause = record["error"].replace(f"process {record['pid']}", "the process")
        return Story(f"{what.format(batch['signal'])}no look: {cause.rstrip('.')}", ())
    for finding in filter(report.is_proven, record["findings"]):
        return _of_proven(record, finding)
    for finding in record["findings"]:
        late = _threads(record, finding["causes"])
        if finding["kind"] == "straggler" and late:
            doing, late = _commonest(late)
            return _story(f"the team waits for {_WHO}, which {doing}", late)
    at_work = [t for t in record["threads"] if t["openmp"] and t["state"] != "idle"]
    moving = [thread for thread in at_work if not thread["wait"]]
    doing, threads = _commonest(moving or at_work or record["threads"][:1])
    return _story(f"{_WHO} {doing}", threads)

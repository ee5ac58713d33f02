# The model and the wording work on plain data, with no gdb and no process.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import json
import os
import sys

from as_user import check

sys.path.insert(0, f"{os.environ['OMPD_TOP_BUILDDIR']}/gdb-python")

from gompd import report
from gompd.explain import gist, graph, why
from gompd.model import code, process, rows

PROGRAM = code.Module("/bin/bank", True)
REGION, NAMES = 0x1000, {0x10: "checking", 0x20: "savings"}


def make(kind, /, **values):
    """Return a row that has VALUES, and None for all else."""
    row = kind()
    for name in kind.__annotations__:
        setattr(row, name, None)
    for name, value in values.items():
        setattr(row, name, value)
    return row


class Bank(process.Process):
    """Two threads, each of which holds the lock that the other waits for."""

    pid, program = 7, PROGRAM.path

    def __init__(self, line=11, kind="lock-cycle"):
        self.line = line
        team = make(rows.Region, readable=True, kind="parallel", function=REGION)
        team.level, team.size, team.members = 1, 2, []
        tables = rows.Tables()
        tables.regions, tables.threads, tables.locks, tables.edges = [team], [], [], []
        for number, address in enumerate(NAMES):
            native = code.NativeThread(number + 1, self.pid, self.pid + number)
            thread = make(rows.Thread, native=native, region=team, thread_num=number)
            thread.readable = thread.is_openmp = thread.is_stuck = True
            thread.state, thread.wait = "wait_lock", "lock"
            lock = make(rows.Lock, address=address, kind="lock", state="held")
            lock.owner, thread.holds = thread, [lock]
            tables.threads.append(thread)
            tables.locks.append(lock)
        for thread, lock in zip(tables.threads, reversed(tables.locks)):
            thread.lock, lock.waiters = lock, [thread]
            tables.edges += [
                make(rows.Edge, waiter=one, awaited=other, on_cycle=True, is_stuck=True)
                for one, other in ((thread, lock), (lock, lock.owner))
            ]
        finding = make(rows.Finding, kind=kind, is_stuck=True, region=team)
        finding.causes = [*tables.threads, *tables.locks]
        finding.waiters = finding.bystanders = []
        tables.findings = [finding]
        self.merge([tables], 2)

    def stack(self, thread):
        site = code.Site(0x2000, "transfer", PROGRAM).at("src/bank.c", self.line)
        return [code.Frame(site, "call")]

    def origin(self, function):
        return code.Site(function, "main", PROGRAM).at("src/bank.c", 21)

    def name_of(self, address, threads, is_lock=False):
        return NAMES[address]


def stored(seen):
    """Return the report on SEEN as a merge would read it."""
    record = {**why.make_report(seen, full=True), "batch": {"signal": None}}
    return json.loads(json.dumps(record))


def equal(name, found, wanted):
    check(name, found == wanted, found)


answer = stored(Bank())
equal(
    "the text",
    report.lines(answer),
    [
        "Deadlock: 2 threads wait for each other, over checking and savings.",
        "  Thread 1 (OpenMP 0/2) holds checking, waits for savings   "
        "transfer at bank.c:11",
        "  Thread 2 (OpenMP 1/2) holds savings, waits for checking   "
        "transfer at bank.c:11",
        "  in the parallel region at bank.c:21, in main",
        "Cure: take these locks in the same order everywhere.",
    ],
)
ends = {"from": {"type": "thread", "id": 1}, "to": {"type": "lock", "id": 2}}
equal("an edge", answer["edges"][0], {**ends, "cycle": True, "stuck": True})
equal("the graph", sum(" -> " in line for line in graph.lines(Bank())), 4)

first = gist.of(answer)
line = "lock cycle between OpenMP threads 0 and 1, transfer at bank.c:11"
equal("the line of a merge", gist.told(first), line)
old = {key: value for key, value in answer.items() if key != "edges"}
equal("a report without edges has the same facts", gist.of(old), first)
answer["summary"] = answer["findings"][0]["message"] = "Other words."
equal("and so has one in other words", gist.of(answer), first)
check("one on another line has not", gist.of(stored(Bank(12))).facts != first.facts)

later = stored(Bank(kind="new-kind"))
equal("an unknown kind", later["summary"], "Deadlock: new-kind.")
line = "new kind holds up OpenMP threads 0 and 1, transfer at bank.c:11"
equal("an unknown kind in a merge", gist.told(gist.of(later)), line)

unwanted = ("gdb", "gompd.hosts", "gompd.binding", "gompd.commands")
equal("no host is loaded", [x for x in sys.modules if x.startswith(unwanted)], [])

# Many reports as one: ranks with the same facts share an entry, the odd one first.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import json
import os

from gompd import report, words
from gompd.explain import collectives, gist
from gompd.explain.rank_names import label, ranks_text
from gompd.jobs import ranks, reports, roll_call, stays

_MAX_ENTRIES = 20


def _explanation(record: report.Record) -> list[str]:
    return list(map(words.printable, reports.lines(record)))


class _Entry:
    """The processes with the same facts.  Only one of their reports is kept."""

    def __init__(self, first: gist.Gist, record: report.Record) -> None:
        self.gist = first
        gist.told(first)  # Let a damaged report fail now.
        self.has_same_threads = True
        self.is_proven = reports.is_proven(record)
        self.is_examined = report.is_conclusive(record)
        self.is_in_mpi = stays.call_in(record) is not None
        self.explanation = _explanation(record)
        self.processes: list[report.Record] = []
        # Of the latest proof among the files of processes that are no ranks.
        self.proof_time = ""

    def oddness(self) -> tuple[object, ...]:
        lowest = min(process["rank"] or 0 for process in self.processes)
        rarity = len(self.processes), self.is_in_mpi
        return not self.is_proven, not self.is_examined, *rarity, lowest

    def record(self) -> report.Record:
        return {
            "story": gist.told(self.gist, self.has_same_threads),
            "proven": self.is_proven,
            "processes": sorted(self.processes, key=lambda p: p["rank"] or 0),
        }


class _Job:
    def __init__(self, name: str | None) -> None:
        self.name = name
        self.size = 0
        self.time = ""
        self.entries: dict[object, _Entry] = {}
        self.calls = collectives.Calls()
        self.has_peers = False

    def findings(self) -> list[report.Record]:
        """A proof about one rank says why the others wait."""
        is_proven = any(entry.is_proven for entry in self.entries.values())
        return [] if is_proven else self.calls.findings(self.size)

    def ordered(self) -> list[_Entry]:
        """Nothing tells runs without ranks apart, so the latest proof leads."""
        entries = sorted(self.entries.values(), key=_Entry.oddness)
        return sorted(entries, key=lambda entry: entry.proof_time, reverse=True)

    def missing(self) -> list[int]:
        seen = {p["rank"] for entry in self.entries.values() for p in entry.processes}
        return [rank for rank in range(self.size) if rank not in seen]


def _check(record: report.Record) -> None:
    """Raise an error if RECORD has what the merge would stumble over later."""
    batch = record["batch"]
    texts = batch["host"], batch["time"], batch["job"] or ""
    if not all(isinstance(text, str) for text in texts):
        raise TypeError
    size = ranks.MAX_RANKS if batch["ranks"] is None else batch["ranks"]
    if batch["rank"] is not None and not (
        batch["rank"] in range(size)
        and isinstance(batch["rank"], int)
        and size <= ranks.MAX_RANKS
    ):
        raise ValueError


class Merge:
    """ABSENCE is what to say of the ranks that should have had a report."""

    def __init__(self, absence: str = "no report") -> None:
        self._absence = absence
        self._jobs: dict[str | None, _Job] = {}
        self._unreadable: list[report.Record] = []

    def _add(self, record: report.Record, file: str | None, is_of_all: bool) -> None:
        """IS_OF_ALL says that every rank of RECORD's job should have a report."""
        _check(record)
        batch, told = record["batch"], gist.of(record)
        job = self._jobs.get(batch["job"]) or _Job(batch["job"])
        key = told.facts, len(told.threads)
        entry = job.entries.get(key) or _Entry(told, record)
        is_lone = file and batch["job"] is None and batch["rank"] is None
        if is_lone and batch["time"] > entry.proof_time and reports.is_proven(record):
            entry.explanation, entry.proof_time = _explanation(record), batch["time"]
        if batch["rank"] is not None and "error" not in record:
            job.calls.add(batch["rank"], stays.call_in(record))
        job.has_peers |= batch["reason"] == "peer"
        entry.has_same_threads &= set(told.threads) == set(entry.gist.threads)
        entry.processes.append(
            {
                "host": batch["host"],
                "rank": batch["rank"],
                "pid": record["pid"],
                "file": file,
            }
        )
        self._jobs[job.name], job.entries[key] = job, entry
        job.time = max(job.time, batch["time"])
        if is_of_all and batch["rank"] is not None:
            job.size = max(job.size, batch["ranks"] or 0)

    def reject(self, source: str, error: object) -> None:
        self._unreadable.append({"source": source, "error": str(error)})

    def add_file(self, path: str, is_of_all: bool = False) -> None:
        try:
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                record = json.load(file)
            if record["schema"] > report.SCHEMA:
                self.reject(path, "written by a newer gompd; use that one.")
            else:
                self._add(record, path, is_of_all)
        except OSError as error:
            self.reject(path, f"cannot be read: {error.strerror}.")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self.reject(path, 'damaged, or no report of "gompd run --report".')

    def add_directory(self, directory: str) -> None:
        try:
            names = sorted(os.listdir(directory))
        except OSError as error:
            self.reject(directory, f"cannot be read: {error.strerror}.")
            return
        names = [name for name in names if name.endswith(".json")]
        if not names:
            self.reject(directory, "has no reports; a healthy run leaves none.")
        for name in names:
            self.add_file(os.path.join(directory, name), True)

    def add_live(self, record: report.Record, is_of_all: bool) -> None:
        """Without IS_OF_ALL, the user has named the process."""
        if "error" in record and not is_of_all:
            self.reject(str(record["pid"]), record["error"])
        else:
            self._add(record, None, is_of_all)

    def _latest_first(self) -> list[_Job]:
        return sorted(self._jobs.values(), key=lambda job: job.time, reverse=True)

    def record(self) -> report.Record:
        jobs = [
            {
                "job": job.name,
                "entries": [entry.record() for entry in job.ordered()],
                "missing": job.missing(),
                "findings": job.findings(),
            }
            for job in self._latest_first()
        ]
        return {"schema": report.SCHEMA, "jobs": jobs, "unreadable": self._unreadable}

    def lines(self) -> list[str]:
        """Return a line for each entry, then the first entry's whole explanation."""
        jobs = self._latest_first()
        lines: list[str] = []
        for job in jobs:
            if len(jobs) > 1:
                name = f"Job {job.name}" if job.name else "Outside any named job"
                lines += [*([""] if lines else []), f"{name}, {job.time}:"]
            for finding in job.findings():
                lines += [finding["message"], *report.body(finding), ""]
            entries = [entry.record() for entry in job.ordered()]
            # Keep the last, which tells what most ranks do.
            hidden = entries[_MAX_ENTRIES - 1 : -1]
            shown = [f"{label(e['processes'])}: {e['story']}" for e in entries]
            if len(hidden) > 1:
                shown[_MAX_ENTRIES - 1 : -1] = [
                    f"... and {len(hidden)} more stories; --json has them all"
                ]
            lines += shown
            if missing := job.missing():
                step = roll_call.spacing(job.size) if job.has_peers else 1
                asked = f"; only one rank in {step} was asked" * (step > 1)
                lines.append(f"{ranks_text(missing)}: {self._absence}{asked}")
        lines += [f"{each['source']}: {each['error']}" for each in self._unreadable]
        for job in jobs[:1]:
            lines += ["", *job.ordered()[0].explanation]
        return lines

    def status(self) -> int:
        entries = [e for job in self._jobs.values() for e in job.entries.values()]
        if any(entry.is_proven for entry in entries):
            return 1
        return 0 if any(entry.is_examined for entry in entries) else 2

# "omp why": the report on a process.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd import report, words
from gompd.explain import conditions, findings, limits, offload, records
from gompd.explain.participants import region_rows, thread_rows, threads_in
from gompd.explain.phrases import Narrator
from gompd.model.process import Process
from gompd.model.rows import Finding

# Of findings that tell the same story in many teams, this many are told.
_MAX_ALIKE = 3


def _finding(narrator: Narrator, finding: Finding) -> report.Record:
    account = findings.kind(finding.kind).account(narrator, finding)
    record = {
        "kind": finding.kind,
        "stuck": finding.is_stuck,
        "reason": finding.reason or None,
        "message": account.message,
        "details": account.details + limits.assumption(narrator, finding),
        "cure": account.cure,
        "region": finding.region.id if finding.region else None,
        "causes": [records.part(node) for node in finding.causes],
        "waiters": [records.part(node) for node in finding.waiters],
        "bystanders": [records.part(node) for node in finding.bystanders],
    }
    if finding.kind in report.CRASHES:
        # Only a crash pays for loading what reads variables.
        from gompd.explain import values

        values.add_to(record, narrator.process, finding)
    return record


def _is_proven(finding: Finding) -> bool:
    return report.is_proven({"kind": finding.kind, "stuck": finding.is_stuck})


def _cause_first(findings: list[Finding]) -> list[Finding]:
    """Put ahead of a straggler the short team or the binding that may explain it."""
    late = {
        thread.region.function
        for finding in findings
        if finding.kind == "straggler"
        for thread in threads_in(finding.causes)
        if thread.region is not None
    }

    def rank(finding: Finding) -> int:
        if _is_proven(finding):
            return 0
        if finding.kind == "few-cpus" and finding.reason != "team-size":
            return 1
        region = finding.region if finding.kind == "short-team" else None
        return 1 if region is not None and region.function in late else 2

    return sorted(findings, key=rank)


def _chosen(process: Process) -> tuple[list[Finding], list[str]]:
    """Return the findings to tell, and notes on those that only repeat them."""
    chosen, notes = set(), []
    # When one thread dies, the others are bound to be waiting for somebody.
    has_crashed = any(each.kind in report.CRASHES for each in process.findings)
    relevant = [f for f in process.findings if not has_crashed or f.kind != "straggler"]
    if any(map(_is_proven, relevant)):
        relevant = [each for each in relevant if each.kind not in conditions.ACCOUNTS]
    stories = words.grouped(
        relevant,
        lambda f: (f.kind, f.is_stuck, f.region and f.region.identity, f.variable),
    )
    for (kind, *_), alike in stories.items():
        limit = 1 if kind == "stack-overflow" else _MAX_ALIKE
        chosen.update(alike[:limit])
        if len(alike) > limit:
            more = words.counted(len(alike) - limit, "more finding")
            notes.append(f'left out {more} of the kind "{kind}", in the same code.')
    return _cause_first([each for each in process.findings if each in chosen]), notes


def _overview(narrator: Narrator) -> list[str]:
    threads = narrator.process.threads
    return thread_rows(narrator, threads) + region_rows(t.region for t in threads)


def make_report(process: Process, full: bool) -> report.Record:
    """Return the findings, and if FULL the tables that they refer to."""
    narrator = Narrator(process)
    chosen, left_out = _chosen(process)
    told = [_finding(narrator, finding) for finding in chosen]
    # Without a finding that names threads, at least say what those are doing.
    waits = [each for each in chosen if each.kind not in conditions.ACCOUNTS]
    is_quiet = not any(f.causes or f.waiters or f.is_stuck for f in waits)
    summary = limits.nothing_proven(narrator) if is_quiet else told[0]["message"]
    return {
        "schema": report.SCHEMA,
        "pid": process.pid,
        "program": process.program,
        "summary": summary,
        "overview": _overview(narrator) if is_quiet else [],
        "findings": told,
        "notes": [
            *left_out,
            *limits.faults(narrator),
            *limits.notes(process),
            *limits.what_run_would_add(narrator, chosen),
        ],
        "incomplete": not process.is_complete(),
        **(records.tables(narrator) if full else {}),
        **(offload.tables(process) if full else {}),
    }

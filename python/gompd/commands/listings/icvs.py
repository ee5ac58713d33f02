# "info omp icvs": the internal control variables, as the selected thread sees them.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd import CannotLook, cures, report, words
from gompd.binding import queries
from gompd.hosts.gdb import selection

# Older spellings, which the library offers for older tools.
_OLD_PREFIX, _OLD_NAMES = "ompd-", ("implicit-task-var",)
_UNAVAILABLE = "<unavailable>"


def records(part_of_name: str = "") -> list[report.Record]:
    with selection.selected_thread() as query:
        return [
            {
                "name": name,
                "scope": queries.SCOPES.get(scope, "unknown"),
                "value": query.string(name),
            }
            for name, (_, scope) in sorted(queries.icvs(query.runtime).items())
            if part_of_name in name
            and not (name.startswith(_OLD_PREFIX) or name in _OLD_NAMES)
        ]


def lines(part_of_name: str) -> list[str]:
    rows = [
        (
            icv["name"],
            icv["scope"],
            _UNAVAILABLE if icv["value"] is None else icv["value"],
        )
        for icv in records(part_of_name)
    ]
    if not rows:
        raise CannotLook(f'no ICV has "{part_of_name}" in its name.')
    with selection.selected_thread() as query:
        unpatched = selection.unpatched_runtime(query)
    table = words.table([("ICV", "Scope", "Value"), *rows])
    if unpatched and any(value == _UNAVAILABLE for *_, value in rows):
        table.append(f"Note: {cures.for_unrecorded(unpatched, 'every ICV')}")
    return table

# The report: the object that "gompd why --json" prints, and its text form.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

SCHEMA = 1
CRASHES = ("crash", "stack-overflow")


def is_proven(finding: Record) -> bool:
    """Tell whether FINDING shows the program to be stuck or to have crashed."""
    return bool(finding["stuck"]) or finding["kind"] in CRASHES


def lines(report: Record) -> list[str]:
    """Return the explanation in REPORT: the findings, then the notes."""
    paragraphs = (
        [[report["summary"], *report["overview"]]] if report["overview"] else []
    )
    for finding in report["findings"]:
        cure = [f"Cure: {finding['cure']}"] if finding["cure"] else []
        paragraphs.append([finding["message"], *finding["details"], *cure])
    if report["notes"]:
        paragraphs.append([f"Note: {note}" for note in report["notes"]])
    return [line for paragraph in paragraphs for line in ("", *paragraph)][1:]

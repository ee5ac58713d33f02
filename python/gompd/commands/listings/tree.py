# Printing a tree in which like branches are folded into one.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence

from gompd import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Row = TypeVar("Row")

MAX_ROWS = 60
_MAX_INDENT = 20


def folded(
    rows: Sequence[Row],
    parent: Callable[[Row], Row | None],
    likeness: Callable[[Row], Hashable],
) -> Iterator[tuple[str, list[Row]]]:
    """Yield groups of like ROWS with their indentation, parents first."""
    children = words.grouped(rows, parent)

    def groups_under(parents: Sequence[Row | None]) -> list[list[Row]]:
        below = (child for row in parents for child in children.get(row, ()))
        return list(words.grouped(below, likeness).values())[::-1]

    # A chain of tasks can be deeper than Python's recursion.
    pending = [(0, group) for group in groups_under([None])]
    while pending:
        depth, group = pending.pop()
        yield "  " * min(depth, _MAX_INDENT), group
        pending += [(depth + 1, inner) for inner in groups_under(group)]


def lines(
    groups: Iterator[tuple[str, list[Row]]],
    describe: Callable[[list[Row]], list[str]],
    noun: str,
    show_all: bool,
) -> list[str]:
    result: list[str] = []
    hidden = 0
    for indent, group in groups:
        if show_all or len(result) < MAX_ROWS:
            result += [indent + line for line in describe(group)]
        else:
            hidden += len(group)
    return result + words.hidden(hidden, noun)

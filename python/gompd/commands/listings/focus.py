# The OpenMP threads of the block that cuda-gdb's focus is in.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd import CannotLook, words
from gompd.binding import header, queries
from gompd.hosts.gdb import cuda, warps

# CUDA allows a block no more.
_MAX_WARPS = 32


def _rows(focused: warps.WarpQuery) -> list[tuple[str, ...]]:
    states = queries.state_names(focused.runtime)
    found = []
    for row in range(_MAX_WARPS):
        warp = warps.WarpQuery(focused.runtime, row)
        if warp.thread is None:
            break
        state = warp.state()
        size, level = warp.number("team-size-var"), warp.number("levels-var")
        likeness = size, level, "unreadable" if state is None else states[state]
        found.append((row, warp.number("thread-num-var"), likeness))

    rows: list[tuple[str, ...]] = []
    for (size, level, name), group in words.grouped(found, lambda x: x[2]).items():
        indices = [each[0] for each in group]
        numbers = words.ranges(each[1] for each in group if each[1] is not None)
        mark = "*" if focused.focus.thread in indices else " "
        rows.append(
            (
                f"{mark} {words.ranges(indices)}",
                f"{numbers}/{size}" if numbers else "-",
                "-" if level is None else str(level),
                name,
            )
        )
    return rows


def _chain(focused: warps.WarpQuery) -> list[str]:
    lines, place = [], ""
    for generator, size in focused.regions():
        kind = header.ompd_team_generator_t.get(generator, "unknown")
        if kind == "teams" and not place:
            number, count = map(focused.number, ("team-num-var", "league-size-var"))
            lines.append(f"  in team {number} of {count}")
        elif kind == "parallel":
            threads = words.counted(size or 0, "thread")
            lines.append(f"  in a parallel region of {threads}{place}")
        elif kind == "program":
            lines.append(f"  in serial code{place}")
        else:
            lines.append(f"  in a {kind} region{place}")
        if kind == "target":
            place = ", on the host"
    return lines


def lines() -> list[str]:
    """Return what goes before a listing of the host: nothing without a focus."""
    if not cuda.has_focus():
        return []
    try:
        with warps.in_focus() as focused:
            number = focused.number("device-num-var")
            title = f"Block {focused.focus.block} of device {number}, in focus:"
            rows = _rows(focused)
            body = words.table([("  Warp", "OpenMP", "Level", "State"), *rows])
            if not rows:
                body = ["  OpenMP has not begun in it, or it is unreadable."]
            return [title, *body, *_chain(focused), "", "The host:"]
    except CannotLook as error:
        return [f"Note: {error}"]

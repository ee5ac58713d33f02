# "info omp devices": each device, and what it does for which thread.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd import words
from gompd.explain import offload, phrases
from gompd.model.process import Process
from gompd.model.rows import Target

_MAX_ROWS = 12


def _target_rows(targets: list[Target], show_all: bool) -> list[str]:
    def likeness(target: Target) -> object:
        return target.function, target.state, target.fallback, target.thread is None

    groups = list(words.grouped(targets, id if show_all else likeness).values())
    shown = groups if show_all else groups[:_MAX_ROWS]
    lines = []
    for group in shown:
        first, threads = group[0], [each.thread for each in group if each.thread]
        client = phrases.who(threads) if threads else "nowait"
        if not threads and len(group) > 1:
            client = f"{len(group)} times, nowait"
        if first.state == "on-host":
            reason = offload.fallback(first)[0]
            doing = f"runs the {offload.construct(first)}, because {reason}"
        else:
            doing = offload.activity(first)
        lines.append(f"    {doing}; {client}")
    return lines + words.hidden(sum(map(len, groups[len(shown) :])), "devices", "    ")


def lines(process: Process, show_all: bool) -> list[str]:
    offload.require_records(process)
    found = process.devices
    by_device = words.grouped(
        process.targets,
        lambda t: t.device.number if t.device and t.state != "on-host" else None,
    )
    cells = [
        (
            str(device.number),
            device.kind,
            device.state + (", shares the host's memory" * device.shares_memory),
            f"{device.id:#x}" if device.kind == "nvptx" and device.id else "",
        )
        for device in found
    ]
    context = "Context" if any(row[3] for row in cells) else ""
    heading, *rows = words.table([("Device", "Kind", "State", context), *cells])
    result = [heading] if found else ["No device, or the program has not asked yet."]
    for device, row in zip(found, rows):
        result += [row, *_target_rows(by_device.pop(device.number, []), show_all)]
    if None in by_device:
        result += ["The host", *_target_rows(by_device[None], show_all)]
    return result

# "info omp devices", and the findings about target regions.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd import report, words
from gompd.target import devices
from gompd.target.devices import Device, Target
from gompd.target.model import Finding
from gompd.target.process import Process
from gompd.views import cast, mappings, phrases, records
from gompd.views.phrases import Narrator

_MAX_ROWS = 12

# What a device does, for a region and for a data construct.
_DOINGS = {
    "opening": ("is being initialized, or is busy for another thread",) * 2,
    "mapping": ("receives the data of the", "maps or unmaps data"),
    "running": ("runs the", ""),
    "unmapping": ("returns the data of the", ""),
    "updating": ("", "copies data for a target update"),
}
_FALLBACKS = {
    "not-chosen": (
        "its if clause is false, or its device number is not a device's",
        "if that is not meant, check those clauses, and OMP_DEFAULT_DEVICE.",
    ),
    "disabled": (
        "OMP_TARGET_OFFLOAD is disabled",
        "unset OMP_TARGET_OFFLOAD to use a device.",
    ),
    "no-device": (
        "libgomp found no device",
        "if the job should have a GPU, check its allocation, the driver and "
        "CUDA_VISIBLE_DEVICES; OMP_TARGET_OFFLOAD=mandatory makes this an error.",
    ),
    "no-code": (
        "the program has no code for {device}",
        "install GCC's offload compiler for it, and compile and link with "
        "-foffload={triplet}; OMP_TARGET_OFFLOAD=mandatory makes this an error.",
    ),
}
_TRIPLETS = {"nvptx": "nvptx-none", "amdgcn": "amdgcn-amdhsa"}


def _device(device: Device | None) -> str:
    return f"device {device.number} ({device.kind})" if device else "a device"


def _construct(target: Target) -> str:
    return phrases.construct("target region", target.function)


def _doing(target: Target) -> str:
    """Return a predicate for the device of TARGET."""
    if target.state not in _DOINGS:
        return f"has a target construct that is {target.state}"
    of_region, of_data = _DOINGS[target.state]
    return f"{of_region} {_construct(target)}" if target.function else of_data


def _fallback(target: Target) -> tuple[str, str]:
    """Return why TARGET runs on the host, and the cure."""
    reason, cure = _FALLBACKS.get(target.fallback, ("the reason is unreadable", ""))
    triplet = _TRIPLETS.get(target.device.kind if target.device else "", "TARGET")
    return reason.format(device=_device(target.device)), cure.format(triplet=triplet)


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
            doing = f"runs the {_construct(first)}, because {_fallback(first)[0]}"
        else:
            doing = _doing(first)
        lines.append(f"    {doing}; {client}")
    hidden = sum(map(len, groups[len(shown) :]))
    if hidden:
        lines.append(f'    ... and {hidden} more; "info omp devices -all" lists them.')
    return lines


def lines(process: Process, show_all: bool) -> list[str]:
    found = devices.devices(process.snapshots)
    by_device = words.grouped(
        devices.targets(process.snapshots),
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


def device_wait(narrator: Narrator, finding: Finding) -> tuple[str, str]:
    """Return the message and the cure."""
    target = devices.target_of(narrator.process.snapshots, finding)
    waiting = [target.thread] if target.thread else cast.threads_in(finding.waiters)
    subject = phrases.who(waiting) if waiting else "A task"
    message = (
        f"Waiting: {subject} {words.agree(len(waiting) or 1, '[waits|wait]')} "
        f"for {_device(target.device)}, which {_doing(target)}."
    )
    if target.state != "running":
        cure = (
            'if this lasts, the device or its driver is stuck; "info omp devices" '
            "shows what else it is doing."
        )
    else:
        is_cuda = target.device is not None and target.device.kind == "nvptx"
        cure = (
            "the host cannot tell whether that region is slow or hung. If this "
            f"lasts, look inside it with {'cuda-gdb' if is_cuda else 'rocgdb'}, or run "
            "it on the host with OMP_TARGET_OFFLOAD=disabled and ask again."
        )
    return message, cure


def host_fallback(narrator: Narrator, finding: Finding) -> tuple[str, str]:
    target = devices.target_of(narrator.process.snapshots, finding)
    reason, cure = _fallback(target)
    message = (
        f"Warning: the {_construct(target)}, fell back to the host, because {reason}."
    )
    return message, cure


def _device_record(device: Device) -> report.Record:
    return {
        "id": device.number,
        "readable": device.readable,
        "kind": device.kind,
        "state": device.state,
        "shared_memory": device.shares_memory,
    }


def _target_record(target: Target) -> report.Record:
    return {
        "readable": target.readable,
        "state": target.state,
        "device": target.device.number if target.device else None,
        "thread": target.thread.number if target.thread else None,
        "task": target.task.id if target.task else None,
        "region": target.region.id if target.region else None,
        "fallback": target.fallback or None,
        "location": records.origin(target.function),
    }


def tables(narrator: Narrator) -> report.Record:
    """Return the report's keys for offloading."""
    snapshots = narrator.process.snapshots
    listing = mappings.Listing(narrator)
    lacking = {device.number for device in listing.incomplete}
    return {
        "devices": [
            {**_device_record(device), "all_mappings": device.number not in lacking}
            for device in devices.devices(snapshots)
        ],
        "targets": [_target_record(target) for target in devices.targets(snapshots)],
        "mappings": [listing.record(mapping) for mapping in listing.mappings],
    }

# The words for findings about target regions, and the records of offloading.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from gompd import CannotLook, cures, report, words
from gompd.explain import participants, phrases, records
from gompd.explain.participants import Account, threads_in
from gompd.explain.phrases import Narrator
from gompd.model.process import Process
from gompd.model.rows import Device, Finding, Mapping, Target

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


def require_records(process: Process) -> None:
    """Refuse to list devices where an empty list would mean nothing."""
    if process.hides_devices:
        missing = "its devices and mappings for a debugger"
        raise CannotLook(cures.for_unrecorded(process.unpatched, missing))


def _device(device: Device | None) -> str:
    return f"device {device.number} ({device.kind})" if device else "a device"


def construct(target: Target) -> str:
    return phrases.construct("target region", target)


def activity(target: Target) -> str:
    """Return a predicate for the device of TARGET."""
    if target.state not in _DOINGS:
        return f"has a target construct that is {target.state}"
    of_region, of_data = _DOINGS[target.state]
    return f"{of_region} {construct(target)}" if target.function else of_data


def fallback(target: Target) -> tuple[str, str]:
    """Return why TARGET runs on the host, and the cure."""
    reason, cure = _FALLBACKS.get(target.fallback, ("the reason is unreadable", ""))
    triplet = _TRIPLETS.get(target.device.kind if target.device else "", "TARGET")
    return reason.format(device=_device(target.device)), cure.format(triplet=triplet)


def device_wait(narrator: Narrator, finding: Finding) -> Account:
    target = finding.target
    assert target is not None
    waiting = [target.thread] if target.thread else threads_in(finding.waiters)
    subject = phrases.who(waiting) if waiting else "A task"
    message = (
        f"Waiting: {subject} {words.agree(len(waiting) or 1, '[waits|wait]')} "
        f"for {_device(target.device)}, which {activity(target)}."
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
    return Account(message, participants.details(narrator, finding), cure)


def host_fallback(narrator: Narrator, finding: Finding) -> Account:
    target = finding.target
    assert target is not None
    reason, cure = fallback(target)
    message = (
        f"Warning: the {construct(target)}, fell back to the host, because {reason}."
    )
    return Account(message, [], cure)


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
        "location": records.origin(target),
    }


def _mapping_record(process: Process, mapping: Mapping) -> report.Record:
    return {
        "device": mapping.device.number,
        "name": process.name_of_range(mapping.host_address, mapping.size),
        "host_address": hex(mapping.host_address),
        "device_address": hex(mapping.device_address),
        "size": mapping.size,
        "references": mapping.references,
        "declared": mapping.is_declared,
    }


def tables(process: Process) -> report.Record:
    """Return the report's keys for offloading."""
    if process.hides_devices:
        return dict.fromkeys(("devices", "targets", "mappings"))
    mappings, found = process.mappings()
    lacking = {each.number for each in found if each.is_busy or each.lacks_mappings}
    return {
        "devices": [
            {**_device_record(device), "all_mappings": device.number not in lacking}
            for device in process.devices
        ],
        "targets": [_target_record(target) for target in process.targets],
        "mappings": [_mapping_record(process, mapping) for mapping in mappings],
    }

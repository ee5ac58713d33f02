# The devices, target regions and mappings of gompd.h's tables.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib

from gompd.target import callbacks, model
from gompd.target.model import word
from gompd.target.snapshot import Snapshot

CUDA, AMDGCN = 2, 1000001
_KINDS = {CUDA: "nvptx", AMDGCN: "amdgcn"}
_STATES = ("uninitialized", "initialized", "finalized")
_TARGET_STATES = ("opening", "mapping", "running", "unmapping", "updating", "on-host")
_FALLBACKS = ("", "not-chosen", "disabled", "no-device", "no-code")

_DEVICES = 10, "q2Q2qQ"
_TARGETS = 11, "3qQ4q"
_MAPPINGS = 12, "Qq3Qq"
_REQUEST_MAPPINGS = 4


class Device:
    def __init__(self, number: int, row: tuple[int, ...]) -> None:
        status, flags, kind, self.ordinal, state, self.id = row
        self.number = number
        self.readable = status == callbacks.OK
        self.kind = _KINDS.get(kind, "unknown")
        self.state = word(_STATES, state) if self.readable else "unreadable"
        self.shares_memory = bool(flags & 1)
        self.is_busy = bool(flags & 2)
        self.lacks_mappings = bool(flags & 4)


class Target:
    """A target construct that is under way."""

    def __init__(
        self, snapshot: Snapshot, devices: list[Device], row: tuple[int, ...]
    ) -> None:
        status, state, device, self.function, thread, task, region, fallback = row
        self.readable = status == callbacks.OK
        self.state = word(_TARGET_STATES, state) if self.readable else "unreadable"
        self.fallback = word(_FALLBACKS, fallback)
        self.device = devices[device] if device >= 0 else None
        self.thread = snapshot.threads[thread] if thread >= 0 else None
        self.task = snapshot.tasks[task] if task >= 0 else None
        self.region = snapshot.regions[region] if region >= 0 else None


class Mapping:
    def __init__(self, devices: list[Device], row: tuple[int, ...]) -> None:
        flags, device, self.host_address, self.device_address, self.size, count = row
        self.device = devices[device]
        self.is_declared = bool(flags & 1)
        # None stands for infinite.
        self.references = None if count < 0 else count


def _devices(snapshot: Snapshot) -> list[Device]:
    return [Device(*each) for each in enumerate(snapshot.rows(*_DEVICES))]


def _targets(snapshot: Snapshot) -> list[Target]:
    devices = _devices(snapshot)
    return [Target(snapshot, devices, row) for row in snapshot.rows(*_TARGETS)]


def devices(snapshots: list[Snapshot]) -> list[Device]:
    return [device for snapshot in snapshots for device in _devices(snapshot)]


def targets(snapshots: list[Snapshot]) -> list[Target]:
    return [target for snapshot in snapshots for target in _targets(snapshot)]


def target_of(snapshots: list[Snapshot], finding: model.Finding) -> Target:
    """Return what FINDING, a device-wait or a host-fallback, is about."""
    snapshot = next(each for each in snapshots if finding in each.findings)
    return _targets(snapshot)[finding.value]


def mappings(snapshots: list[Snapshot]) -> tuple[list[Mapping], list[Device]]:
    """Return the mappings, and the devices as they were found in reading those."""
    found, all_devices = [], []
    for first in snapshots:
        if not _devices(first):
            continue
        second = Snapshot(first.runtime, [], [], _REQUEST_MAPPINGS, 0)
        with contextlib.closing(second):
            own = _devices(second)
            found += [Mapping(own, row) for row in second.rows(*_MAPPINGS)]
            all_devices += own
    return found, all_devices

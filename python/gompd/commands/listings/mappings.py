# "info omp mappings": the host memory that has a copy on a device.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import gdb
from gompd import CannotLook, words
from gompd.explain import offload
from gompd.hosts.gdb import debugger, variables
from gompd.hosts.gdb.process import Process
from gompd.model.rows import Mapping

MAX_ROWS = 40
_HEADINGS = ("Device", "Variable", "Host address", "Device address", "Bytes", "Count")


class Listing:
    def __init__(self, process: Process) -> None:
        offload.require_records(process)
        self._process = process
        self.mappings, found = process.mappings()
        self.incomplete = [d for d in found if d.is_busy or d.lacks_mappings]
        self._sharing = [device for device in found if device.shares_memory]

    def table(self, mappings: list[Mapping]) -> list[str]:
        rows = [
            (
                str(each.device.number),
                self._process.name_of_range(each.host_address, each.size) or "?",
                hex(each.host_address),
                hex(each.device_address),
                str(each.size),
                "infinite" if each.references is None else str(each.references),
            )
            for each in mappings
        ]
        return words.table([_HEADINGS, *rows]) if rows else []

    def notes(self) -> list[str]:
        return [
            f"Note: some mappings of device {device.number} "
            + ("are unreadable." if device.lacks_mappings else "may be changing.")
            for device in self.incomplete
        ] + [
            f"Note: device {device.number} shares the host's memory, and needs none."
            for device in self._sharing
        ]


def lines(process: Process, show_all: bool) -> list[str]:
    listing = Listing(process)
    shown = listing.mappings if show_all else listing.mappings[:MAX_ROWS]
    nothing = "No mapping was found." if listing.incomplete else "Nothing is mapped."
    result = listing.table(shown) or [nothing]
    hidden = listing.mappings[len(shown) :]
    if hidden:
        result.append(
            f"... and {len(hidden)} more, of "
            f"{words.byte_size(sum(each.size for each in hidden))}; "
            '"info omp mappings -all" lists them.'
        )
    return result + listing.notes()


def denoted_by(value: gdb.Value) -> tuple[int, int]:
    """Return the start and size of VALUE, or of what it points to."""
    if value.type.strip_typedefs().code in variables.REFERENCES:
        value = value.referenced_value()
    plain = value.type.strip_typedefs()
    if plain.code == gdb.TYPE_CODE_PTR:
        return debugger.as_address(value), max(1, plain.target().sizeof)
    if value.address is not None:
        return debugger.as_address(value.address), max(1, plain.sizeof)
    if value.is_optimized_out:
        raise CannotLook("that is optimised out here; give its address instead.")
    if plain.code != gdb.TYPE_CODE_INT:
        raise CannotLook("that has no address; give a variable, a pointer or a number.")
    return debugger.as_address(value), 1


def lines_for(process: Process, text: str, start: int, size: int) -> list[str]:
    """Say where the SIZE bytes at START, which the user calls TEXT, are mapped."""
    listing, end = Listing(process), start + size
    found = [
        each
        for each in listing.mappings
        if each.host_address < end and start < each.host_address + each.size
    ]
    subject = f"{text} ({words.counted(size, 'byte')} at {start:#x})"
    result = []
    for number, own in words.grouped(found, lambda each: each.device.number).items():
        covered = sum(
            min(end, each.host_address + each.size) - max(start, each.host_address)
            for each in own
        )
        if covered < size:
            result.append(f"Only {covered} bytes of {subject} are on device {number}.")
        elif len(own) > 1:
            result.append(f"{subject} is on device {number}, in {len(own)} parts.")
        else:
            there = own[0].device_address + start - own[0].host_address
            result.append(f"{subject} is on device {number}, at {there:#x}.")
    if not found:
        verdict = "was not found on" if listing.incomplete else "is not mapped to"
        result.append(f"{subject} {verdict} any device.")
    return result + listing.table(found[:MAX_ROWS]) + listing.notes()

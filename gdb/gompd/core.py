# What a core file lacks, and which builds of the program and libraries made it.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import bisect
import contextlib
import os

from gompd import elf


def _overlaps(spans: list[tuple[int, int]], address: int, size: int) -> bool:
    index = bisect.bisect_left(spans, (address + size, 0))
    return index > 0 and spans[index - 1][1] > address


class Core:
    def __init__(self, path: str) -> None:
        file = elf.File(path)
        with file as image:
            self.is_core = image.type == elf.ET_CORE
            self.size = image.size
            self.time = os.path.getmtime(file.descriptor)
            self.full_size = max(
                (s.offset + s.file_size for s in image.segments), default=0
            )
            notes = image.of_type(elf.PT_NOTE)
            self.has_registers = bool(notes) and all(
                note.offset + note.file_size <= self.size for note in notes
            )
            self._lost = sorted(
                (s.address + max(0, self.size - s.offset), s.address + s.file_size)
                for s in image.of_type(elf.PT_LOAD)
                if s.file_size and s.offset + s.file_size > self.size
            )
            self._writable = sorted(
                (s.address, s.address + s.file_size)
                for s in image.of_type(elf.PT_LOAD)
                if s.flags & elf.PF_W
            )
            self._builds = set()
            for segment in image.of_type(elf.PT_LOAD):
                if segment.file_size:
                    with contextlib.suppress(elf.NotElf):
                        mapped = elf.Image(file.descriptor, segment.offset)
                        self._builds.add(mapped.fingerprint())

    @property
    def is_truncated(self) -> bool:
        return self.size < self.full_size

    def has_lost(self, address: int, size: int) -> bool:
        """Tell whether any of the SIZE bytes at ADDRESS were cut off."""
        return _overlaps(self._lost, address, size)

    def is_writable(self, address: int) -> bool:
        return _overlaps(self._writable, address, 1)

    def rules_out(self, path: str) -> bool:
        """Tell whether the file at PATH is surely not one that was loaded."""
        # One build alone is the vDSO: this core was made without file headers.
        if len(self._builds) < 2 or self.is_truncated:
            return False
        with elf.File(path) as image:
            return image.fingerprint() not in self._builds

# The little of ELF that gompd needs where it may lack libdw.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os
import re
import struct
from collections import namedtuple
from collections.abc import Iterator

MAGIC = b"\x7fELF"
ET_EXEC, ET_CORE = 2, 4
PT_NULL, PT_LOAD, PT_DYNAMIC, PT_INTERP, PT_NOTE, PT_TLS = 0, 1, 2, 3, 4, 7
DT_NEEDED, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_RPATH, DT_RUNPATH = 1, 5, 6, 10, 15, 29
DT_PLTRELSZ, DT_RELA, DT_RELASZ, DT_PLTREL, DT_JMPREL = 2, 7, 8, 20, 23
DT_DEPAUDIT, DT_AUDIT, DT_VERSYM = 0x6FFFFEFB, 0x6FFFFEFC, 0x6FFFFFF0
PF_W = 2
SHT_SYMTAB, SHT_DYNSYM, SHT_GNU_VERSYM = 2, 11, 0x6FFFFFFF
# In the version of a symbol: new programs do not get this one.
VERSYM_HIDDEN = 0x8000
PN_XNUM = 0xFFFF
NT_GNU_BUILD_ID, NT_FILE = 3, 0x46494C45
NT_PRPSINFO = 3
# A core keeps this much of the start of each file that was mapped.
HEADER_PAGE = 4096
HEADER_SIZE = 64
MAX_RPATH = MAX_LOADED_TABLE = 1 << 20

Segment = namedtuple("Segment", "type flags offset address file_size size")
SymbolTable = namedtuple("SymbolTable", "offset size names versions")


class NotElf(Exception):
    pass


class Image:
    """The ELF file that starts BASE bytes into the open file DESCRIPTOR."""

    def __init__(self, descriptor: int, base: int = 0) -> None:
        self.descriptor = descriptor
        self._base = base
        self.size = os.fstat(descriptor).st_size - base
        header = self.read(0, HEADER_SIZE)
        if len(header) < HEADER_SIZE or not header.startswith(MAGIC):
            raise NotElf
        self._wide = header[4] == 2
        self._order = "<" if header[5] == 1 else ">"
        layout = "16xHH4xQQQ6xHH" if self._wide else "16xHH4xIII6xHH"
        fields = struct.unpack_from(self._order + layout, header)
        self.type, machine, self._entry, table, sections, stride, count = fields
        self.machine = (machine, self._wide, self._order)
        if count == PN_XNUM:
            true_count = self.read(sections + (44 if self._wide else 28), 4)
            count = struct.unpack(self._order + "I", true_count.ljust(4, b"\0"))[0]
        self.segments = self._read_segments(table, stride, count)
        self._section_table = sections
        (self._section_count,) = struct.unpack_from(
            self._order + "H", header, 60 if self._wide else 48
        )

    def read(self, offset: int, size: int) -> bytes:
        """Return as many of the SIZE bytes at OFFSET as the file has."""
        size = min(size, self.size - offset)
        return os.pread(self.descriptor, size, self._base + offset) if size > 0 else b""

    def _read_segments(self, offset: int, stride: int, count: int) -> list[Segment]:
        row = struct.Struct(
            self._order + ("IIQQ8xQQ8x" if self._wide else "III4xIII4x")
        )
        if stride != row.size:
            return []
        table = self.read(offset, stride * count)
        whole_rows = table[: len(table) - len(table) % stride]
        rows = row.iter_unpack(whole_rows)
        if self._wide:
            return [Segment(*fields) for fields in rows]
        return [Segment(kind, flags, *rest) for kind, *rest, flags in rows]

    def of_type(self, segment_type: int) -> list[Segment]:
        return [segment for segment in self.segments if segment.type == segment_type]

    def interpreter(self) -> bytes | None:
        for segment in self.of_type(PT_INTERP):
            return self.read(segment.offset, segment.file_size).partition(b"\0")[0]
        return None

    def _dynamic_entries(self) -> Iterator[tuple[int, ...]]:
        layout = "qQ" if self._wide else "iI"
        for segment in self.of_type(PT_DYNAMIC):
            yield from self.rows(layout, segment.offset, segment.file_size)

    def dynamic(self) -> dict[int, int]:
        """Return the value of each tag in the dynamic section."""
        return {entry[0]: entry[1] for entry in self._dynamic_entries()}

    def _offset_of(self, address: int | None) -> int:
        """Return where ADDRESS is loaded from, or else the end of the file."""
        for load in self.of_type(PT_LOAD):
            if address is not None and 0 <= address - load.address < load.file_size:
                return int(address - load.address + load.offset)
        return self.size

    def _dynamic_string(self, index: int) -> bytes:
        offset = self._offset_of(self.dynamic().get(DT_STRTAB, 0) + index)
        return self.read(offset, MAX_RPATH).partition(b"\0")[0]

    def rpath(self) -> list[bytes]:
        """Return the directories that it has searched before LD_LIBRARY_PATH."""
        entries = self.dynamic()
        if DT_RPATH in entries and DT_RUNPATH not in entries:
            return self._dynamic_string(entries[DT_RPATH]).split(b":")
        return []

    def needed(self) -> list[bytes]:
        entries = self._dynamic_entries()
        return [self._dynamic_string(at) for tag, at in entries if tag == DT_NEEDED]

    def import_slots(self, prefixes: tuple[bytes, ...]) -> list[int]:
        """Return where the loader puts the symbols that begin with PREFIXES."""
        tags = self.dynamic()
        names = self.read(self._offset_of(tags.get(DT_STRTAB)), tags.get(DT_STRSZ, 0))
        if not any(prefix in names for prefix in prefixes):
            return []
        symbols = self._offset_of(tags.get(DT_SYMTAB))
        word, shift, symbol_size = ("Q", 32, 24) if self._wide else ("I", 8, 16)
        tables = (
            (DT_JMPREL, DT_PLTRELSZ, 3 if tags.get(DT_PLTREL) == DT_RELA else 2),
            (DT_RELA, DT_RELASZ, 3),
        )
        # The second can be huge, and matters only for code that has no stubs.
        for start, size, words in tables:
            table = self._offset_of(tags.get(start)), tags.get(size, 0)
            slots = [
                address
                for address, info, *_ in self.rows(word * words, *table)
                if info >> shift
                for (name,) in self.rows(
                    "I", symbols + (info >> shift) * symbol_size, 4
                )
                if names.startswith(prefixes, name)
            ]
            if slots:
                return slots
        return []

    def _note(self, wanted: int) -> tuple[int, int] | None:
        """Return the offset and the size of a core's first note of that type."""
        for segment in self.of_type(PT_NOTE):
            at, end = segment.offset, segment.offset + segment.file_size
            while at < end and (header := next(self.rows("3I", at, 12), None)):
                start = at + 12 + (header[0] + 3 & -4)
                at = start + (header[1] + 3 & -4)
                if header[2] == wanted and at <= self.size:
                    return start, header[1]
        return None

    def mapped_files(self) -> list[tuple[int, int]] | None:
        """Return the addresses at which a core has files, if it says."""
        if (note := self._note(NT_FILE)) is None:
            return None
        word = "Q" if self._wide else "I"
        word_size = struct.calcsize(self._order + word)
        (count,) = next(self.rows(word, note[0], word_size), (0,))
        size = min(3 * count * word_size, note[1])
        table = self.rows(3 * word, note[0] + 2 * word_size, size)
        return [(low, high) for low, high, _ in table]

    def task_flags(self) -> int:
        """Return the kernel's flags for a core's main thread, or 0."""
        note = self._note(NT_PRPSINFO)
        words = self.rows("2Q" if self._wide else "2I", *note) if note else iter(())
        return next(words, (0, 0))[1]

    def rows(self, layout: str, offset: int, size: int) -> Iterator[tuple[int, ...]]:
        row = struct.Struct(self._order + layout)
        table = self.read(offset, size)
        return row.iter_unpack(table[: len(table) - len(table) % row.size])

    def _sections(self) -> list[tuple[int, ...]]:
        """Return the type, offset, size and link of each."""
        layout = "4xI16xQQI20x" if self._wide else "4xI8xIII12x"
        table_size = self._section_count * struct.calcsize(self._order + layout)
        return list(self.rows(layout, self._section_table, table_size))

    def _symbol_tables(self) -> Iterator[SymbolTable]:
        sections = self._sections()
        versions = next((each[1] for each in sections if each[0] == SHT_GNU_VERSYM), 0)
        for kind, offset, size, link in sections:
            if kind in (SHT_SYMTAB, SHT_DYNSYM) and link < len(sections):
                names = self.read(*sections[link][1:3])
                yield SymbolTable(offset, size, names, versions * (kind == SHT_DYNSYM))

    def _is_old_version(self, table: SymbolTable, number: int) -> bool:
        if not table.versions:
            return False
        found = self.read(table.versions + 2 * number, 2).ljust(2, b"\0")
        return bool(struct.unpack(self._order + "H", found)[0] & VERSYM_HIDDEN)

    def symbols(
        self, pattern: re.Pattern[bytes], keys: list[bytes]
    ) -> Iterator[tuple[bytes, int]]:
        """Yield each name that PATTERN matches and this file defines, and where.

        A table is passed over unless it has one of KEYS.
        """
        entry = "I2xHQ8x" if self._wide else "II6xH"
        for table in self._symbol_tables():
            size = table.size * any(key in table.names for key in keys)
            for number, (at, *place) in enumerate(self.rows(entry, table.offset, size)):
                if at >= len(table.names):
                    break
                name = pattern.match(table.names, at)
                if name and all(place) and not self._is_old_version(table, number):
                    yield name[0], place[self._wide]

    def after_header(self) -> bytes:
        """Return the rest of the first page, as far as loading and strip keep it."""
        for first in self.of_type(PT_LOAD)[:1]:
            if first.offset == 0 and not first.flags & PF_W:
                end = min(first.file_size, HEADER_PAGE)
                return self.read(HEADER_SIZE, end - HEADER_SIZE)
        return b""

    def fingerprint(self) -> bytes:
        """Return what tells this build from others, from its first page alone."""
        page = self.read(0, HEADER_PAGE)
        marker = struct.pack(self._order + "I", NT_GNU_BUILD_ID) + b"GNU\0"
        found = page.find(marker, 8)
        if found < 0:
            segments = self.of_type(PT_LOAD)
            return repr((self._entry, segments)).encode() + self.after_header()
        (size,) = struct.unpack_from(self._order + "I", page, found - 4)
        return page[found + len(marker) :][:size]


class Loaded(Image):
    """The library at BASE in the memory DESCRIPTOR of a process."""

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self.descriptor, size, self._base + offset)

    def _symbol_tables(self) -> Iterator[SymbolTable]:
        self.segments = [each._replace(offset=each.address) for each in self.segments]
        entries = self.dynamic()
        # glibc adds BASE to these, on most machines.
        strings, table, versions = (
            entries.get(t, 0) % self._base for t in (DT_STRTAB, DT_SYMTAB, DT_VERSYM)
        )
        names = self.read(strings, min(entries.get(DT_STRSZ, 0), MAX_LOADED_TABLE))
        yield SymbolTable(table, MAX_LOADED_TABLE, names, versions)


class File:
    """A context that gives the Image of the file at PATH."""

    def __init__(self, path: str | bytes) -> None:
        self._path = path

    def __enter__(self) -> Image:
        self.descriptor = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return Image(self.descriptor)
        except BaseException:
            os.close(self.descriptor)
            raise

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)


def differ_in_machine(one: str, other: str) -> bool:
    """Tell whether two files are known to be, say, of 32 bits and of 64."""
    with contextlib.suppress(OSError, NotElf), File(one) as a, File(other) as b:
        return a.machine != b.machine
    return False

# Names for addresses and addresses for names, in any language, with or without -g.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import gdb
from gompd.hosts.gdb import debugger
from gompd.hosts.spelling import is_outlined, source_name
from gompd.model.code import is_system_header

_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_SYMBOL = re.compile(r"(.*?)(?: \+ (\d+))? in section ")


@debugger.cached
def symbol_at(address: int) -> tuple[str, int] | None:
    """Return the linker symbol that covers ADDRESS, and the offset into it."""
    # gdb would take a name with a dot for Ada's, and rewrite it.
    command = f"info symbol {address:#x}"
    answer = debugger.run(f"with print demangle off -- {command}")
    if answer.startswith("_Z"):
        answer = debugger.run(f"with print demangle on -- {command}")
    match = _SYMBOL.match(answer)
    return (match[1], int(match[2] or 0)) if match else None


@debugger.cached
def address_of(name: str) -> int | None:
    """Return the address of the global NAME.  Only a plain one goes into a command."""
    if not _PLAIN_NAME.fullmatch(name):
        return None
    match = re.search(r" (0x[0-9a-f]+)", debugger.attempt(f"info address {name}"))
    return int(match[1], 16) if match else None


def addresses_matching(pattern: str) -> set[int]:
    """Return the linker symbols, of every module, that match PATTERN.  Slow."""
    # All other commands give the first of several symbols that share a name.
    listing = debugger.run("maintenance print msymbols")
    found = re.findall(rf"^\[ *\d+\] \w (0x[0-9a-f]+) (?:{pattern}) ", listing, re.M)
    return {int(address, 16) for address in found}


@debugger.cached
def definitions_of(function: str) -> list[int]:
    """Return an address in each definition of FUNCTION, stubs left out."""
    if not _PLAIN_NAME.fullmatch(function):
        return []
    try:
        places = gdb.decode_line(function)[1] or ()
    except gdb.error:
        return []
    return [
        place.pc
        for place in places
        if place.pc and "@plt" not in (symbol_at(place.pc) or ("", 0))[0]
    ]


def function_blocks(address: int) -> list[gdb.Block]:
    """Return the functions inlined at ADDRESS, then the one that holds them."""
    try:
        block = gdb.block_for_pc(address)
    except RuntimeError:
        return []
    found: list[gdb.Block] = []
    names = []
    while block is not None:
        if block.function is not None:
            names.append(debugger.attribute(block.function, "name"))
            # Nested and outlined functions lie in their parents only by scope.
            is_parent = found and is_outlined(names[-2]) and names[-1] != names[-2]
            if is_parent or (found and not block.start <= address < block.end):
                break
            found.append(block)
        block = block.superblock
    return found


def scoped_name(block: gdb.Block) -> str:
    """Return the name of BLOCK's function; for an outlined one, "parent::name"."""
    name = debugger.attribute(block.function, "print_name")
    # gdb leaves the parent out if that has been inlined.
    while is_outlined(name) and "::" not in name and (block := block.superblock):
        parent = block.function and debugger.attribute(block.function, "name")
        if parent and not is_outlined(parent):
            return f"{source_name(parent).rpartition('::')[2]}::{name}"
    return name


def function_block(address: int) -> gdb.Block | None:
    blocks = function_blocks(address)
    return blocks[-1] if blocks else None


def line_entries(symtab: gdb.Symtab | None) -> Iterable[gdb.LineTableEntry]:
    if symtab is None:
        return ()
    table: gdb.LineTable = symtab.linetable()
    try:
        # Iterating crashes gdb 13 if the file has no lines, but this raises.
        table.has_line(1)
    except RuntimeError:
        return ()
    return iter(table)


def _own_lines(function: int, block: gdb.Block) -> Iterator[tuple[str, int]]:
    """Yield the lines of FUNCTION's code, without what is inlined into it."""
    symtab = block.function.symtab
    for entry in line_entries(symtab):
        if function <= entry.pc < block.end and len(function_blocks(entry.pc)) == 1:
            place = line_at(entry.pc)
            if place == (debugger.attribute(symtab, "filename"), entry.line):
                yield place


def _lines(function: int) -> Iterator[tuple[str, int]]:
    """Likewise.  Without a block, as after -flto, only the system's headers show."""
    if (block := function_block(function)) is not None:
        yield from _own_lines(function, block)
        return
    address = function
    while (symbol := symbol_at(address)) and address - symbol[1] == function:
        place = gdb.find_pc_line(address)
        if place.symtab is None or place.last is None:
            return
        if not is_system_header(line_at(address)[0]):
            yield line_at(address)
        address = max(place.last, address) + 1


@debugger.cached
def directive_line(function: int) -> tuple[str, int]:
    """Return the file and line of the construct that was outlined as FUNCTION."""
    block = function_block(function)
    symtab = block.function.symtab if block else gdb.find_pc_line(function).symtab
    # At -O2 several lines share the first address, and the directive's is first.
    is_header = not block and is_system_header(line_at(function)[0])
    for entry in () if is_header else line_entries(symtab):
        if entry.pc == function and entry.line:
            return debugger.attribute(symtab, "filename"), entry.line
    # gdb drops those where code inlined from a header begins there too.
    return min(_lines(function), default=line_at(function))


@debugger.cached
def last_line(function: int) -> int:
    """Return that of the construct that was outlined as FUNCTION, or 0."""
    file = directive_line(function)[0]
    return max((n for name, n in _lines(function) if name == file), default=0)


def line_at(address: int) -> tuple[str, int]:
    place = gdb.find_pc_line(address)
    if place.symtab is None:
        return "", 0
    return debugger.attribute(place.symtab, "filename"), place.line

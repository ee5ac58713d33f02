# The program and its libraries, and whether they are the ones that were loaded.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import bisect
import contextlib
import re

import gdb
from gompd import elf
from gompd.core import Core
from gompd.hosts.gdb import debugger
from gompd.model import code

_BUILD_ID = ".note.gnu.build-id"
_SECTION = re.compile(r"^\t(0x\w+) - (0x\w+) is (\.\S+)(?: in (.*))?$", re.M)
_CORE_FILE = re.compile(r"^Local core dump file:\n\t`(.*)',\s+file type", re.M)


class Module(code.Module):
    def __init__(self, path: str, is_program: bool) -> None:
        super().__init__(path, is_program)
        self.sections: dict[str, range] = {}


@debugger.cached
def _objfiles() -> dict[str, gdb.Objfile]:
    return {debugger.attribute(o, "username"): o for o in reversed(gdb.objfiles())}


@debugger.cached
def _files() -> str:
    return debugger.run("info files")


@debugger.cached
def modules() -> list[Module]:
    program = debugger.attribute(gdb.current_progspace(), "filename")
    found: dict[str, Module] = {}
    for start, end, name, path in _SECTION.findall(_files()):
        if path not in found:
            found[path] = Module(path or program, not path)
        found[path].sections[name] = range(int(start, 16), int(end, 16))
    return list(found.values())


@debugger.cached
def _spans() -> tuple[list[int], list[tuple[int, Module]]]:
    spans = sorted(
        (min(s.start for s in sections), max(s.stop for s in sections), index)
        for index, module in enumerate(modules())
        for sections in [module.sections.values()]
    )
    return [span[0] for span in spans], [(end, modules()[i]) for _, end, i in spans]


def module_at(address: int) -> Module | None:
    starts, rest = _spans()
    index = bisect.bisect_right(starts, address) - 1
    return rest[index][1] if index >= 0 and address < rest[index][0] else None


@debugger.cached
def core() -> Core | None:
    match = _CORE_FILE.search(_files())
    with contextlib.suppress(OSError, elf.NotElf):
        return Core(match[1]) if match else None
    return None


def load_bias(module: code.Module) -> int | None:
    assert isinstance(module, Module)
    with contextlib.suppress(OSError, elf.NotElf), elf.File(module.path) as image:
        dynamic = image.of_type(elf.PT_DYNAMIC)
        if dynamic and ".dynamic" in module.sections:
            return int(module.sections[".dynamic"].start - dynamic[0].address)
    return None


def _differs_from_memory(module: Module) -> bool:
    read = gdb.selected_inferior().read_memory
    note, objfile = module.sections.get(_BUILD_ID), _objfiles().get(module.path)
    if note is not None and objfile is not None and objfile.build_id is not None:
        return objfile.build_id not in bytes(read(note.start, len(note))).hex()
    with elf.File(module.path) as image:
        expected, dynamic = image.after_header(), image.of_type(elf.PT_DYNAMIC)
    if not (expected and dynamic and ".dynamic" in module.sections):
        return False
    bias = module.sections[".dynamic"].start - dynamic[0].address
    header = bias + image.of_type(elf.PT_LOAD)[0].address
    return bytes(read(header + elf.HEADER_SIZE, len(expected))) != expected


@debugger.cached
def was_replaced(module: Module) -> bool:
    dump = core()
    if dump is not None and not (dump.is_truncated and not module.is_program):
        with contextlib.suppress(OSError, elf.NotElf):
            return dump.rules_out(module.path)
    with contextlib.suppress(gdb.error, OSError, elf.NotElf):
        return _differs_from_memory(module)
    return False


def has_build_id(module: code.Module) -> bool:
    return isinstance(module, Module) and _BUILD_ID in module.sections


def is_mapped(address: int) -> bool:
    dump = core()
    return bool(dump and dump.was_mapped(address)) or debugger.is_readable(address)


@debugger.cached
def missing_libraries() -> list[str]:
    """Return the libraries that the process has loaded and gdb has not."""
    return re.findall(r"^\s+No\s+(/.*)$", debugger.run("info sharedlibrary"), re.M)

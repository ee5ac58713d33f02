# The symbols by which libgompd finds its way in a runtime.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os
import re

from gompd import elf, proc

LAYOUT = "gompd_layout"
# Every OpenMP runtime defines this, a static link takes it, and nothing else has
# a reason to.  An unpatched libgomp is known by its address.
ANCHOR = "omp_in_final"

MARK_OF_LLVM = "__kmpc_fork_call"
PREFIXES = "GOMP_", "gomp_", "gompd_", "omp_", "acc_", MARK_OF_LLVM

_NAMES = re.compile(rb"(?:%s)\w*(?=\0|@@)" % "|".join(PREFIXES).encode())
# In /proc/PID/maps: the start, the access, the offset, the file's id and its path.
_MAPPING = re.compile(rb"^(\w+)-\w+ (r.[x-])p (\w+) (\S+ \d+) +(/.*)", re.M)

# For each file by its id, how far the symbols lie from its start.
_known: dict[bytes, dict[str, int]] = {}


def of_file(image: elf.Image) -> dict[str, int]:
    """Return where IMAGE defines each, before it is loaded, if it has a runtime."""
    found: dict[str, int] = {}
    for name, address in image.symbols(_NAMES, [LAYOUT.encode(), ANCHOR.encode()]):
        found.setdefault(name.decode(), address)
    return found


def _distances_in(image: elf.Image) -> dict[str, int]:
    # Few libraries have variables for each thread, as libgomp does.
    found = of_file(image) if image.of_type(elf.PT_TLS) else {}
    if LAYOUT in found:
        found = {LAYOUT: found[LAYOUT]}
    elif ANCHOR not in found or MARK_OF_LLVM in found:
        return {}
    start = image.of_type(elf.PT_LOAD)[0].address
    return {name: address - start for name, address in found.items()}


def _distances(home: bytes, start: int, paths: list[bytes]) -> dict[str, int]:
    """One of PATHS is loaded at START."""
    for path in paths:
        with contextlib.suppress(OSError, elf.NotElf), elf.File(path) as image:
            return _distances_in(image)
    # The file has been deleted or replaced.
    with contextlib.suppress(OSError, elf.NotElf), open(home + b"/mem", "rb") as memory:
        return _distances_in(elf.Loaded(memory.fileno(), start))
    return {}


def of_process(pid: int) -> list[str]:
    """Return those of each libgomp in PID, as native/host.h takes them."""
    home, found = os.fsencode(proc.live_dir(pid)), []
    with contextlib.suppress(OSError), open(home + b"/maps", "rb") as maps:
        program, mappings = os.readlink(home + b"/exe"), _MAPPING.findall(maps.read())
        code = {file for _, access, _, file, _ in mappings if b"x" in access}
        for place, _, offset, file, path in mappings:
            if file not in code or int(offset, 16) != 0:
                continue
            start = int(place, 16)
            if file not in _known:
                # In a container the path is the process's, and in a chroot ours.
                paths = [home + b"/root" + path, path]
                _known[file] = _distances(
                    home, start, [home + b"/exe"] if path == program else paths
                )
            if symbols := _known[file].items():
                found.append("".join(f" {name}={start + at:x}" for name, at in symbols))
    return found

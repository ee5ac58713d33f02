# Where the runtimes of a live process have their layout tables.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os

from gompd import elf, proc

# Each file's answer, by its device and inode.
_distances: dict[tuple[bytes, bytes], int | None] = {}


def _distance_in(image: elf.Image) -> int | None:
    address = image.symbol(b"gompd_layout")
    return int(address - image.of_type(elf.PT_LOAD)[0].address) if address else None


def _distance(home: bytes, start: int, paths: list[bytes]) -> int | None:
    """Return how far the table lies from START, where one of PATHS is loaded."""
    for path in paths:
        with contextlib.suppress(OSError, elf.NotElf), elf.File(path) as image:
            return _distance_in(image)
    # The file has been deleted or replaced.
    with contextlib.suppress(OSError, elf.NotElf), open(home + b"/mem", "rb") as memory:
        return _distance_in(elf.Loaded(memory.fileno(), start))
    return None


def of_process(pid: int) -> list[int]:
    """Return the address of the layout table of each runtime of ours in PID."""
    home, found = os.fsencode(proc.live_dir(pid)), []
    with contextlib.suppress(OSError), open(home + b"/maps", "rb") as maps:
        program = os.readlink(home + b"/exe")
        for line in maps:
            if b"gomp" not in line and program not in line:
                continue
            span, _, offset, device, inode, path = line.rstrip(b"\n").split(None, 5)
            if int(offset, 16) != 0:
                continue
            start = int(span.partition(b"-")[0], 16)
            if (device, inode) not in _distances:
                # In a container the path is the process's, and in a chroot ours.
                paths = [home + b"/root" + path, path]
                _distances[device, inode] = _distance(
                    home, start, [home + b"/exe"] if path == program else paths
                )
            distance = _distances[device, inode]
            if distance is not None:
                found.append(start + distance)
    return found

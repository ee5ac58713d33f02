# Unpacking a core file that systemd-coredump or the user has compressed.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import os

from gompd import CannotLook

# By the first bytes.  Where it can, each leaves holes for a core's many zeros.
_UNPACKERS = {
    b"\x28\xb5\x2f\xfd": ("zstd", "-dc", "--sparse"),
    b"\x04\x22\x4d\x18": ("lz4", "-dc", "--sparse"),
    b"\xfd7zX": ("xz", "-dc"),
    b"\x1f\x8b": ("gzip", "-dc"),
}


def _unpack(packed: int, path: str, command: tuple[str, ...]) -> int:
    import subprocess
    import tempfile

    # /tmp is often in memory, and small.
    place = os.environ.get("TMPDIR") or "/var/tmp"
    cure = f"check the file, and that {place} has room, or set TMPDIR"
    try:
        with tempfile.TemporaryFile(dir=place) as core:
            done = subprocess.run(
                command, stdin=packed, stdout=core, stderr=subprocess.PIPE
            )
            if done.returncode == 0:
                # The age of a core tells whether a file was rebuilt since.
                os.utime(core.fileno(), (os.path.getmtime(packed),) * 2)
                return os.dup(core.fileno())
        reason = os.fsdecode(done.stderr).strip().rpartition("\n")[2]
    except OSError as error:
        if error.filename == command[0]:
            cure = f"install {command[0]}"
        reason = f"{error.filename}: {error.strerror}"
    raise CannotLook(f"cannot unpack {path} ({reason}); {cure}.")


def open_core(path: str) -> int:
    """Return a descriptor for the core at PATH, or for a nameless unpacked copy."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as file:
            start = os.pread(file.fileno(), 4, 0)
            for magic, command in _UNPACKERS.items():
                if start.startswith(magic):
                    return _unpack(file.fileno(), path, command)
            return os.dup(file.fileno())
    except OSError as error:
        raise CannotLook(f"cannot read {path}: {error.strerror}.") from None

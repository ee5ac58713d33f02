# What /proc says of a live process.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
import os
import time

from gompd import CannotLook

# In a stat file, counted from the field after the command's name.
STATE, FLAGS, USER_TIME, SYSTEM_TIME, THREADS, START_TIME = 0, 6, 11, 12, 17, 19


def read(path: str) -> bytes:
    """Return the file at PATH, or nothing if its thread has ended or hides it."""
    with contextlib.suppress(OSError), open(path, "rb", 0) as file:
        return file.read()
    return b""


def fields(path: str) -> dict[str, str]:
    """Return the lines "NAME: VALUE" of the file at PATH."""
    lines = (line.partition(":") for line in os.fsdecode(read(path)).split("\n"))
    return {key: value.strip() for key, colon, value in lines if colon}


def stat(directory: str) -> list[bytes]:
    return read(f"{directory}/stat").rpartition(b")")[2].split()


def lwps(pid: int) -> list[int]:
    """Return the threads of PID, without a main thread that has ended."""
    found = []
    with contextlib.suppress(OSError):
        found = [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    if stat(f"/proc/{pid}")[: STATE + 1] in ([b"Z"], [b"X"]):
        return [lwp for lwp in found if lwp != pid]
    return found


def thread_dir(pid: int, lwp: int) -> str:
    return f"/proc/{pid}/task/{lwp}"


def task_flags(pid: int) -> int:
    found = stat(f"/proc/{pid}")
    return int(found[FLAGS]) if found else 0


def children(pid: int) -> list[int]:
    listings = (read(f"{thread_dir(pid, lwp)}/children") for lwp in lwps(pid))
    return [int(child) for listing in listings for child in listing.split()]


def descendants(pid: int) -> dict[int, int]:
    """Return the parent of each, the nearest first, and without ourselves."""
    found, pending = {}, [pid]
    for elder in pending:
        for child in children(elder):
            if child != os.getpid() and birth(child):
                found[child] = elder
                pending.append(child)
    return found


def parent(pid: int) -> int:
    return int(fields(f"/proc/{pid}/status").get("PPid", 0))


def ancestors(pid: int) -> list[int]:
    """Return them, the nearest first."""
    found = []
    while pid := parent(pid):
        found.append(pid)
    return found


def all_processes() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def arguments(pid: int) -> list[str]:
    return os.fsdecode(read(f"/proc/{pid}/cmdline")).split("\0")


def birth(pid: int) -> bytes | None:
    """Return what tells the live process PID from a later one with that id."""
    found = stat(f"/proc/{pid}")
    if not found or (found[STATE] in b"ZX" and int(found[THREADS]) <= 1):
        return None
    return found[START_TIME]


def age(pid: int) -> float | None:
    """Return the seconds since PID was forked, if it lives."""
    if (ticks := birth(pid)) is None:
        return None
    now = time.clock_gettime(time.CLOCK_BOOTTIME)
    return now - int(ticks) / os.sysconf("SC_CLK_TCK")


def name(pid: int) -> str:
    return os.fsdecode(read(f"/proc/{pid}/comm")).strip()


def live_dir(pid: int) -> str:
    """Return where PID's memory and files show, even after pthread_exit in main."""
    if os.path.exists(f"/proc/{pid}/cwd"):
        return f"/proc/{pid}"
    return thread_dir(pid, next(iter(lwps(pid)), pid))


def inner_id(pid: int, lwp: int) -> int:
    """Return the id that the thread LWP has in its own PID namespace."""
    ids = fields(f"{thread_dir(pid, lwp)}/status").get("NSpid", str(lwp))
    return int(ids.split()[-1])


def soft_limit(pid: int, resource: str) -> str:
    """Return the limit "Max RESOURCE" of PID: a number, "unlimited", or nothing."""
    rest = os.fsdecode(read(f"/proc/{pid}/limits")).partition(f"\nMax {resource} ")[2]
    return next(iter(rest.split()), "")


def variables(entries: list[bytes]) -> dict[str, str]:
    """Return the ENTRIES of an environment.  Of two with one name, the first counts."""
    found: dict[str, str] = {}
    for name, _, value in (x.decode(errors="replace").partition("=") for x in entries):
        found.setdefault(name, value)
    return found


def environment(pid: int) -> dict[str, str]:
    """Return the one that PID was started with."""
    return variables(read(f"{live_dir(pid)}/environ").split(b"\0"))


def tracer(pid: int) -> int:
    return int(fields(f"{live_dir(pid)}/status").get("TracerPid", 0))


def _signal_mask(status: bytes, name: bytes) -> int:
    # With many threads, taking each status apart would be a tenth of a look.
    return int(status.partition(b"\n%s:" % name)[2].partition(b"\n")[0] or b"0", 16)


def _pending(status: bytes) -> int:
    return _signal_mask(status, b"SigPnd") | _signal_mask(status, b"ShdPnd")


def handles(pid: int, number: int) -> bool:
    return bool(_signal_mask(read(f"/proc/{pid}/status"), b"SigCgt") >> number - 1 & 1)


def signals(pid: int) -> tuple[int, int] | None:
    """Return masks of the signals with a handler, and of those pending or timed."""
    caught, due = None, 0
    for line in read(f"/proc/{pid}/timers").splitlines():
        if line.startswith(b"signal: "):
            due |= 1 << int(line.split()[1].partition(b"/")[0]) >> 1
    for lwp in lwps(pid):
        if status := read(f"{thread_dir(pid, lwp)}/status"):
            caught = _signal_mask(status, b"SigCgt")
            due |= _pending(status)
    return None if caught is None else (caught, due)


def shared_memory(pid: int) -> list[tuple[int, int]] | None:
    lines = [line.split(None, 2) for line in read(f"{live_dir(pid)}/maps").splitlines()]
    spans = (span.split(b"-") for span, access, _ in lines if access.endswith(b"s"))
    return [(int(low, 16), int(high, 16)) for low, high in spans] if lines else None


def start_of_mapping(pid: int, address: int) -> int:
    for line in read(f"{live_dir(pid)}/maps").splitlines():
        low, high = (int(end, 16) for end in line.split()[0].split(b"-"))
        if low <= address < high:
            return low
    return 0


def has_signal_to_handle(pid: int) -> bool:
    """Tell whether a handler would run now, were the process not stopped."""
    for lwp in lwps(pid):
        status = read(f"{thread_dir(pid, lwp)}/status")
        taken = _signal_mask(status, b"SigCgt") & ~_signal_mask(status, b"SigBlk")
        if _pending(status) & taken:
            return True
    return False


def is_refused(pid: int) -> bool:
    """Tell whether we may not attach to PID.  Its memory is under the same guard."""
    try:
        os.close(os.open(f"{live_dir(pid)}/mem", os.O_RDONLY))
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def refusal(pid: int) -> CannotLook:
    """Return the error for a process that may not be traced."""
    from gompd import permissions

    home, reason = live_dir(pid), "and it has ended since"
    if status := fields(f"{home}/status"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            own_status = fields("/proc/self/status")
            reason = permissions.why_refused(pid, home, status, own_status)
    return CannotLook(f"cannot attach to process {pid} (not permitted), {reason}.")

# Random damage to a core gives a report or a refusal, and never a false deadlock.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import random
import re
import struct

from as_user import NO_GDB, build, check, gcore, hung, running, settle, shows
from as_user import why_with_status as why

ROUNDS = int(os.environ.get("OMPD_LOOKS", "12"))
PT_NOTE, NT_PRSTATUS, BLOCK = 4, 1, 4096


def targets(core):
    """Return the spans of the headers, of the notes, and of the blocks in use."""
    (table,), (count,) = (
        struct.unpack_from("Q", core, 32),
        struct.unpack("H", core[56:58]),
    )
    segments = struct.iter_unpack("I4xQ16xQ16x", core[table : table + 56 * count])
    notes = [(at, size) for kind, at, size in segments if kind == PT_NOTE]
    blocks = range(0, len(core) - BLOCK, BLOCK)
    used = [(at, BLOCK) for at in blocks if any(core[at : at + BLOCK])]
    return {"headers": [(16, table + 56 * count)], "notes": notes, "memory": used}


def damaged(core, spans, chance):
    result = bytearray(core)
    for _ in range(40 if len(spans) > 1 else 8):
        start, size = chance.choice(spans)
        at = start + chance.randrange(size - 8)
        words = b"\0" * 8, b"\xff" * 8, chance.randbytes(8), chance.randbytes(1)
        word = chance.choice(words)
        result[at : at + len(word)] = word
    return result


def examine(name, pid):
    """The program has a slow thread, and no deadlock."""
    path = gcore(pid, "whole.core")
    shows(f"{name}: the whole core", why(path, env=NO_GDB), r"\AWaiting", "^status 0$")
    core = path.read_bytes()
    for part, spans in targets(core).items():
        wrong = []
        for seed in range(ROUNDS):
            path.write_bytes(damaged(core, spans, random.Random(seed)))
            text = why("--timeout", "60", path, env=NO_GDB)
            faults = r"Traceback|internal error|no answer|^Deadlock|^status [^012]"
            wrong += [f"{seed}: {text}"] * bool(re.search(faults, text, re.M))
        check(f"{name}: {ROUNDS} cores with damaged {part}", not wrong, "".join(wrong))
    # Without its registers, a thread would seem to have stayed behind in a fork.
    status = core.rindex(struct.pack("3I", 5, 336, NT_PRSTATUS) + b"CORE")
    for part, at in ("size", status + 6), ("type", status + 8):
        path.write_bytes(core[:at] + b"\xff\xff" + core[at + 2 :])
        shows(f"{name}: a note's {part}", why(path), "threads .* damaged", "^status 2$")
    path.unlink()


program = build("straggler.c", "-O2")
with hung(program) as pid:
    examine("our libgomp", pid)
with running(program) as process:
    settle(process.pid)
    examine("the ordinary libgomp", process.pid)

# The calls and jumps of a function, from gdb's disassembly.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import re

from gompd.hosts.gdb import debugger
from gompd.hosts.program import Branch

_INSTRUCTION = re.compile(
    r"^(?:=>|  ) (0x\w+)[^\t]*\t(?:(?:bnd|notrack|addr32) )?(\S+)(.*)$", re.M
)
_TARGET = re.compile(r"(0x[0-9a-f]+) <(.*)>")
_CALLS = re.compile(r"call[lq]?|bl|blr|bctrl|bra?sl?|basr|jalr?")
_JUMPS = re.compile(r"j\w+|b|b\.\w+|ba|br|cbn?z|tbn?z")


@debugger.cached
def of_function(address: int) -> list[Branch]:
    """Return the calls and jumps of the function at ADDRESS."""
    listing = debugger.attempt(f"disassemble {address:#x}")
    found = []
    for start, mnemonic, operands in _INSTRUCTION.findall(listing):
        is_call = bool(_CALLS.fullmatch(mnemonic))
        if is_call or _JUMPS.fullmatch(mnemonic):
            target = _TARGET.search(operands)
            if target is None or re.search(r"\+\d+$|\.cold", target[2]):
                found.append(Branch(int(start, 16), is_call, "", 0))
            else:
                found.append(
                    Branch(int(start, 16), is_call, target[2], int(target[1], 16))
                )
    return found


def over(address: int) -> Branch | None:
    earlier = [branch for branch in of_function(address) if branch.address <= address]
    return max(earlier) if earlier and max(earlier).name else None

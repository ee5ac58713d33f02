# Finding the frames that tail calls removed, by reading the machine code.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

# At -O2 a function that ends in a barrier jumps to the runtime and leaves no
# frame, and so does a region that ends in a call.  gdb restores such frames only
# between two functions that both have debug information and call directly.
import re
from collections import namedtuple

from gompd.hosts.gdb import debugger, symbols
from gompd.hosts.gdb.frames import is_runtime_code, site_at
from gompd.model.code import Site

# A call or a jump.  NAME and TARGET are of the function that it goes to, if any.
Branch = namedtuple("Branch", "address is_call name target")

_MAX_DEPTH = 4
_MAX_FUNCTIONS = 32
_INSTRUCTION = re.compile(
    r"^(?:=>|  ) (0x\w+)[^\t]*\t(?:(?:bnd|notrack|addr32) )?(\S+)(.*)$", re.M
)
_RUNTIME_ROUTINE = re.compile(r"(GOMP|omp)_\w+(@|$)")
_TARGET = re.compile(r"(0x[0-9a-f]+) <(.*)>")
_CALLS = re.compile(r"call[lq]?|bl|blr|bctrl|bra?sl?|basr|jalr?")
_JUMPS = re.compile(r"j\w+|b|b\.\w+|ba|br|cbn?z|tbn?z")


@debugger.cached
def branches(address: int) -> list[Branch]:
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


@debugger.cached
def _callee(name: str, target: int) -> int | None:
    """Return the start of the function that a branch to NAME at TARGET reaches."""
    if "@" not in name:
        return target
    # Only plain names go into a command; the others stay unknown.
    plain = name.partition("@")[0]
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", plain, re.ASCII)
    found = symbols.address_of(plain) if is_plain else None
    return found if found != target else None


def _paths(start: int, goal: str | int) -> list[list[int]]:
    """Return each series of jumps from the function START to GOAL.

    GOAL is the start of a function, or a pattern for names in the runtime.
    """
    complete, visited = [], {start}
    pending: list[tuple[int, list[int]]] = [(start, [])]
    for function, path in pending:
        for jump in branches(function):
            if jump.is_call or not jump.name or jump.target == function:
                continue
            if isinstance(goal, str) and re.match(goal, jump.name):
                complete.append([*path, jump.address])
                continue
            callee = _callee(jump.name, jump.target)
            if callee == goal:
                complete.append([*path, jump.address])
            elif (
                callee is not None
                and callee not in visited
                and len(path) < _MAX_DEPTH
                and len(visited) < _MAX_FUNCTIONS
                and not is_runtime_code(callee)
            ):
                visited.add(callee)
                pending.append((callee, [*path, jump.address]))
    return complete


def _sites_at(address: int) -> list[Site]:
    """Return the function at ADDRESS, after the innermost one inlined there."""
    line, sites = symbols.line_at(address), []
    for block in symbols.function_blocks(address)[:-1]:
        function = block.function
        sites.append(
            site_at(address, debugger.attribute(function, "print_name")).at(*line)
        )
        # gdb gives an inlined function the line of its call.
        line = debugger.attribute(function.symtab, "filename"), function.line
    return [*sites, site_at(address).at(*line)]


@debugger.cached
def between(start: int, goal: str | int) -> list[Site]:
    """Return the frames, newest first, that jumped from START to GOAL.

    Where there are several ways, only START is sure, and its line is unknown.
    """
    ways = [
        [site for address in reversed(path) for site in _sites_at(address)]
        for path in _paths(start, goal)
    ]
    if len({tuple((s.function, s.file, s.line) for s in way) for way in ways}) == 1:
        return ways[0]
    return [site_at(start)] if ways else []


@debugger.cached
def _call_at(address: int) -> Branch | None:
    """Return the direct call or jump that ends at ADDRESS."""
    earlier = [branch for branch in branches(address) if branch.address <= address]
    return max(earlier) if earlier and max(earlier).name else None


def called_from(address: int) -> int | None:
    """Return the function that the call which ends at ADDRESS went to."""
    call = _call_at(address)
    if call is None or _RUNTIME_ROUTINE.match(call.name):
        return None
    return _callee(call.name, call.target)


def routine_called_from(address: int) -> str:
    """Name the routine of the runtime that the call which ends at ADDRESS went to."""
    call = _call_at(address)
    is_routine = call is not None and _RUNTIME_ROUTINE.match(call.name)
    return call.name.partition("@")[0] if call and is_routine else ""

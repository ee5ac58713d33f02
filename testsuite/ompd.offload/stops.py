# In cuda-gdb: run offload.c to its three marks, check our answers there, and
# record the memory that they rest on in $RECORDING.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import gdb
import gompd
from gompd.hosts.gdb import cuda, symbols

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE))

import recording  # noqa: E402

SOURCE = (HERE / "offload.c").read_text().splitlines()
failures = []


def check(name, condition, detail):
    print(f"{'PASS' if condition else 'FAIL'}: {name}")
    if not condition:
        failures.append(name)
        print(detail)
    return condition


def run(command):
    try:
        return gdb.execute(command, to_string=True)
    except gdb.error as error:
        return f"error: {error}"


def expect(mark, command, pattern):
    output = run(command)
    check(f"{mark}: {command}", re.search(pattern, output, re.M), output)


def line_of(text):
    return next(number for number, line in enumerate(SOURCE, 1) if text in line)


def check_commands(mark, focus):
    is_inside = mark == "inside"
    region = rf"target region at offload\.c:{line_of('omp target map')}\b"
    expect(mark, "output $_omp_level()", f"^{int(is_inside)}$")
    expect(mark, "output $_omp_thread_num()", f"^{focus.thread}$")
    expect(mark, "info omp icvs device-num", r"device-num-var +device +0$")
    expect(
        mark,
        "info omp devices",
        rf"^0 +nvptx +initialized +{focus.context:#x}\n.*{region}",
    )
    expect(mark, "info omp mappings", r"^0 +weights +0x\w+ +0x\w+ +4096 +2$")
    expect(mark, "omp why", rf"waits for device 0 \(nvptx\), which runs the {region}")
    around = r"  in a parallel region of \d+ threads\n" if is_inside else ""
    state = "work_parallel" if is_inside else "work_serial"
    expect(
        mark,
        "info omp threads",
        rf"^\* .*{state}\n(?:  \d.*\n)*{around}  in a target region\n"
        r"  in serial code, on the host\n(?:.*\n)*.*wait_target",
    )
    kept = cuda.has_focus() and cuda.Focus().thread == focus.thread
    check(f"{mark}: the focus stays", kept, run("cuda kernel block thread"))


def record(mark, focus, library):
    def read(segment, address, size):
        if segment:
            return focus.read(segment, address, size)
        return bytes(gdb.selected_inferior().read_memory(address, size))

    stop = {"mark": mark, "coordinates": focus.coordinates(focus.thread)}
    memory = recording.Memory(stop, read, symbols.address_of)
    found, expected = recording.answers(library, stop, memory)
    check(f"{mark}: handles", found == expected, (found, expected))
    return stop


def main(library):
    run("set breakpoint pending on")
    stops = []
    for mark in ("before", "inside", "after"):
        run("delete")
        run(f"break offload.c:{line_of(f'/* {mark} */')}")
        print(run("continue" if stops else "run"))
        if not check(
            f"{mark}: stops on the device", cuda.has_focus(), run("info program")
        ):
            return
        focus = cuda.Focus()
        stops.append(record(mark, focus, library))
        check_commands(mark, focus)
    run("delete")
    run("continue")
    status = gdb.convenience_variable("_exitcode")
    check("the result is right", status is not None and int(status) == 0, status)
    with open(os.environ["RECORDING"], "w") as file:
        json.dump(
            {"debugger": run("show version").splitlines()[0], "stops": stops},
            file,
            indent=0,
        )


# A library has one tool at a time, and our commands are one: use a copy.
with tempfile.TemporaryDirectory() as scratch:
    main(shutil.copy(f"{gompd.runtime_dir}/libgompd.so.1", scratch))
gdb.execute(f"quit {int(bool(failures))}")

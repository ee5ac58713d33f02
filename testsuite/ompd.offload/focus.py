# check-gpu and its recording, on the emulated GPU under a mock of cuda-gdb; and
# the recording of a real GPU and the real cuda-gdb, where those are there.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import emulate
import recording
import rig
from as_user import check, unsupported
from rig import same


def replay(name, path):
    stops = json.loads(Path(path).read_text())["stops"]
    same(
        f"{name}: marks",
        [stop["mark"] for stop in stops],
        ["before", "inside", "after"],
    )
    for stop in stops:
        answers = recording.answers(
            os.environ["OMPD_LIBRARY"], stop, recording.Memory(stop)
        )
        same(f"{name}: {stop['mark']}", *answers)


def test_emulated():
    environment = rig.mock_cuda()
    emulate.program("nvptx", "offload", rig.HERE / "offload.c")
    mock = shlex.quote(str(rig.HERE / "mock_cuda_gdb.py"))
    wrapper = Path("mock-cuda-gdb").resolve()
    wrapper.write_text(f'#!/bin/sh\nexec {os.environ["GDB"]} -ix {mock} "$@"\n')
    wrapper.chmod(0o755)
    command = rig.HERE / "check-gpu", rig.GOMPD, "."
    environment["CUDA_GDB"] = str(wrapper)
    same(
        "check-gpu succeeds",
        subprocess.run(command, env=environment, check=False).returncode,
        0,
    )
    replay("replay of the emulator", "nvptx.json")


def test_real_cuda_gdb():
    cuda_gdb = shutil.which(os.environ.get("CUDA_GDB", "cuda-gdb"))
    if cuda_gdb is None:
        unsupported("cuda-gdb: needs one with Python, on the path or in CUDA_GDB")
        return
    used = """get_focus_physical set_focus_physical get_focus_logical warp
        read_global_memory Warp.read_shared_memory CoordsPhysical.device_id
        CoordsPhysical.sm_id CoordsPhysical.warp_id CoordsLogical.grid_id
        CoordsLogical.block_idx CoordsLogical.thread_idx CuDim3.x CuDim3.y"""
    names = ", ".join(f"gdb.cuda.{name}" for name in used.split())
    commands = f"python print(len([{names}]), 'names')", "help info omp devices"
    options = [word for command in commands for word in ("-ex", command)]
    environment = {**os.environ, "GDB": cuda_gdb}
    output = rig.run(rig.GOMPD, "gdb", "-nx", "-batch", *options, env=environment)
    check(
        "cuda-gdb has what the mock has", f"{len(used.split())} names" in output, output
    )
    check("cuda-gdb loads our commands", "Usage: info omp devices" in output, output)


test_emulated()
test_real_cuda_gdb()
if (rig.HERE / "recorded-nvptx.json").exists():
    replay("replay of a GPU", rig.HERE / "recorded-nvptx.json")
else:
    unsupported("replay of a GPU: needs the recording of 'make check-gpu'")

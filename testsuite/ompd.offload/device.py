# Device handles, and the threads, regions and tasks behind them, on emulated GPUs.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import subprocess
import sys

import emulate
import rig

kind = sys.argv[1]
environment = rig.mock_cuda() if kind == "nvptx" else rig.plugin()
names = "kernels.c", "walk.c", "own-tool.c", "../tool/report.c"
sources = (rig.HERE / name for name in names)
library = os.environ["OMPD_LIBRARY"]
flags = library, f"-Wl,-rpath,{os.path.dirname(library)}"
program = emulate.program(kind, f"walk-{kind}", *sources, flags=flags)
environment["OMP_TARGET_OFFLOAD"] = "mandatory"
sys.exit(subprocess.run([program], env=environment, check=False).returncode)

# Builds the stand-ins for a device, and programs that use them.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import re
import shlex
import subprocess
from pathlib import Path

from as_user import check

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["OMPD_TOP_BUILDDIR"])
TOP = Path(os.environ["OMPD_TOP_SRCDIR"])
LIBGOMP = BUILD / "runtime/src/libgomp"
GOMPD = os.environ["OMPD_GOMPD"]
GCC_MAJOR = int(os.environ["OMPD_GCC_MAJOR"])
CC = shlex.split(os.environ["OMPD_CC"])
OPENMP = [*shlex.split(os.environ["OMPD_OPENMP_FLAGS"]), f"-I{TOP}/include"]
LINK = shlex.split(os.environ["OMPD_LINK_FLAGS"])


def same(name, found, expected):
    return check(name, found == expected, f"found {found!r}\nnot {expected!r}")


def run(*command, **options):
    """Return the output of COMMAND, which must succeed."""
    words = [str(word) for word in command]
    return subprocess.run(
        words, check=True, text=True, stdout=subprocess.PIPE, timeout=300, **options
    ).stdout


def line_of(source, text):
    lines = Path(source).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if text in line)
    return number


def _library(directory, name, *arguments):
    Path(directory).mkdir(exist_ok=True)
    run(*CC, "-g", "-shared", "-fPIC", *arguments, "-o", f"{directory}/{name}")
    return {**os.environ, "LD_LIBRARY_PATH": os.path.abspath(directory)}


def plugin():
    """Build the test plugin, and return an environment in which libgomp loads it."""
    constants = (LIBGOMP / "../include/gomp-constants.h").read_text()
    version = re.search(r"define GOMP_VERSION\s+(\d+)", constants)[1]
    arguments = HERE / "plugin.c", f"-DPLUGIN_VERSION={version}"
    environment = _library("plugin", "libgomp-plugin-gcn.so.1", *arguments)
    # A driver that cannot be loaded keeps a real GPU out of the way.
    Path("plugin/libcuda.so.1").touch()
    return environment


def mock_cuda():
    """Likewise for the mock driver under the real nvptx plugin."""
    source = HERE / "libcuda.c"
    needed = re.findall(
        r"ONE_CALL \((\w+)", (LIBGOMP / "plugin/cuda-lib.def").read_text()
    )
    defined = set(re.findall(r"\bcu[A-Z]\w+", source.read_text()))
    # The plugin asks for some routines by the name of their second version.
    aliases = [
        f"-Wl,--defsym,{name}{suffix}={name if name in defined else 'mock_refuse'}"
        for name in needed
        for suffix in ("", "_v2")
        if name + suffix not in defined
    ]
    return {**_library("cuda", "libcuda.so.1", source, *aliases), "MOCK_CUDA": "1"}


def program(name, *sources, flags=(), compiler=CC):
    """Build a program whose target regions are registered with libgomp."""
    run(*CC, "-c", HERE / "image.c", *(f for f in flags if f == "-DEMULATED"))
    arguments = *sources, "image.o", *flags, "-rdynamic", "-no-pie"
    run(*compiler, "-g", *OPENMP, *arguments, *LINK, "-o", name)
    return os.path.abspath(name)

# Cores are opened as people have them, and each file is found wherever it is kept.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import functools
import http.server
import os
import re
import shutil
import threading
from pathlib import Path

from as_user import (
    GDB_ALONE,
    GOMPD,
    NO_GDB,
    RUNTIME_DIR,
    at,
    build,
    check,
    execute,
    gcore,
    hung,
    running,
    settle,
    shows,
)
from as_user import why_with_status as why

LINE = f"transfer at {at('lock-cycle.c', 'omp_set_lock (to)')}"
STORY = rf"holds checking_lock, waits for savings_lock +{LINE}", "^status 1$"


def refuses(name, text, pattern):
    shows(name, text, rf"\Agompd: .*{pattern}.*\nstatus 2\n\Z")


def new_program(directory, *flags):
    Path(directory).mkdir()
    flags = "-O0", "-Wl,--build-id", *flags
    return build("lock-cycle.c", *flags, name=f"{directory}/solver")


def cores():
    program = new_program("built here")
    with hung(program) as pid:
        core = gcore(pid, "whole.core")
    for tool, suffix in ("zstd", "zst"), ("lz4", "lz4"), ("xz", "xz"), ("gzip", "gz"):
        packed = Path(f"core.{suffix}")
        execute("sh", "-c", f"{tool} -1 -c < {core} > {packed}", check=True)
        shows(f"a core in {packed}", why(packed), *STORY)
        refuses(f"without {tool}", why(packed, env=NO_GDB), f"install {tool}")
        packed.write_bytes(packed.read_bytes()[:1000])
        refuses(f"part of {packed}", why(packed), "cannot unpack")
    execute("gzip", "-1", "-k", core)
    packed = f"{core}.gz"
    shows("gdb reads one too", why(program, packed, env=GDB_ALONE), *STORY)
    refuses("no place to unpack", why(packed, env={"TMPDIR": "absent"}), "set TMPDIR")
    refuses("gdb needs the program", why(core, env=GDB_ALONE), "PROGRAM CORE")

    headers = execute("readelf", "-l", program).stdout
    loader = re.search(r"interpreter: (.*)\]", headers)[1]
    with running(loader, program, env={"LD_LIBRARY_PATH": str(RUNTIME_DIR)}) as process:
        settle(process.pid)
        loaded = gcore(process.pid, "loaded.core")
    shows("a program started through the loader", why(program, loaded), *STORY)
    loaded.unlink()

    moved = program.rename("moved")
    refuses("a program that is gone", why(core), "cannot find the program.*solver")
    build("lock-cycle.c", "-O2", "-Wl,--build-id", name=str(program))
    refuses("one that was rebuilt", why(core), "was rebuilt since")
    moved.rename(program.name)
    shows("one beside its core", why(core), *STORY)
    core.unlink()


def split(program):
    """Strip PROGRAM, and return its build id and the file with what was taken."""
    debug = program.with_suffix(".debug")
    execute("objcopy", "--only-keep-debug", program, debug, check=True)
    execute("strip", program, check=True)
    return re.search(r"ID: (\w+)", execute("readelf", "-n", program).stdout)[1], debug


def debug_links():
    static = "-static", f"-L{RUNTIME_DIR}"
    for name, flags in ("linked", ()), ("linked-static", static):
        program = new_program(name, *flags)
        link = f"--add-gnu-debuglink={split(program)[1]}"
        execute("objcopy", link, program, check=True)
        with hung(program) as pid:
            shows(f"a debug link, {name}", why(pid, env=NO_GDB), *STORY)


def debug_files_by_id():
    program = new_program("by-id")
    build_id, debug = split(program)
    asked = []

    class Server(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    for path in (
        Path(f"root/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"),
        Path(f"served/buildid/{build_id}/debuginfo"),
    ):
        path.parent.mkdir(parents=True)
        shutil.copy(debug, path)
    debug.unlink()
    handler = functools.partial(Server, directory="served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        quiet = {**NO_GDB, "DEBUGINFOD_CACHE_PATH": os.path.abspath("cache")}
        quiet.update(DEBUGINFOD_URLS="", no_proxy="*")
        with hung(program) as pid:
            shows("no debug file", why(pid, env=quiet), r"\ADeadlock", never=[LINE])
            shows("one by build id", why("--sysroot", "root", pid, env=quiet), *STORY)
            quiet["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
            shows("one from debuginfod", why(pid, env=quiet), *STORY)
        check("the server was asked", any(build_id in path for path in asked), asked)
        server.shutdown()


def deleted_files():
    """Only root can open a deleted library again, so look without its rights."""
    drop = "--bounding-set=-sys_admin,-checkpoint_restore"
    powerless = ["setpriv", drop] * (os.geteuid() == 0)
    system = execute("ldd", build("lock-cycle.c", "-O0")).stdout
    for name, runtime, story in (
        ("ours", RUNTIME_DIR / "libgomp.so.1", STORY[0]),
        ("ordinary", re.search(r"gomp.* => (\S+)", system)[1], f"savings_lock +{LINE}"),
    ):
        program = new_program(name)
        shutil.copy(runtime, f"{name}/libgomp.so.1")
        with running(program, env={"LD_LIBRARY_PATH": str(program.parent)}) as process:
            settle(process.pid)
            shutil.rmtree(name)
            done = execute(*powerless, GOMPD, "why", str(process.pid))
            text = done.stdout + done.stderr
            shows(f"a deleted installation, {name}", text, r"\ADeadlock", story)


cores()
debug_links()
debug_files_by_id()
deleted_files()

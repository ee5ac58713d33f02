# A file that was rebuilt is not taken for the one that ran, with a build id or not.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from pathlib import Path

from as_user import (
    GDB_ALONE,
    RUNTIME_DIR,
    SCENARIOS,
    build,
    execute,
    has_libdw,
    hung,
    in_gdb,
    running,
    settle,
    shows,
    why_with_status,
    write_source,
)

DEADLOCK = r"\ADeadlock: 2 threads"
REFUSAL = r"\Agompd: .*was rebuilt since.*\nstatus 2\n\Z"
source = (SCENARIOS / "lock-cycle.c").read_text()
renamed = write_source("renamed.c", source.replace("checking_lock", "spending_lock"))
recalled = write_source("recalled.c", source.replace("get_thread_num", "get_num_procs"))


def make_library(path, *flags):
    path.unlink(missing_ok=True)
    build("library.c", "-shared", "-fPIC", *flags, name=str(path))


for style in ("sha1", "none"):
    link = f"-Wl,--build-id={style}"
    home = Path(style).resolve()
    home.mkdir()

    program = build("lock-cycle.c", link, name=str(home / "program"))
    stripped, core = home / "stripped", home / "core"
    execute("strip", program, "-o", stripped)
    with hung(stripped) as pid:
        in_gdb(pid, f"gcore {core.relative_to(Path.cwd())}")
    text = why_with_status(program, core)
    shows(f"id {style}: the same build, not stripped", text, DEADLOCK, never=["Note"])

    # Each of these has segments of the same sizes as the program's.
    other = build("lock-cycle.c", link, "-Wl,-e,main", name=str(home / "entry"))
    shows(f"id {style}: another entry point", why_with_status(other, core), REFUSAL)
    other = build(recalled, link, name=str(home / "recalled"))
    shows(f"id {style}: other calls", why_with_status(other, core), REFUSAL)
    other = build(renamed, link, name=str(home / "renamed"))
    shows(
        f"id {style}: other names",
        why_with_status(other, core),
        r"^Note: names and lines are wrong.*--build-id" if style == "none" else REFUSAL,
    )
    core.unlink()

    runtime, library = home / "libgomp.so.1", home / "libuser.so"
    execute("strip", RUNTIME_DIR / "libgomp.so.1", "-o", runtime)
    make_library(library, link, "-O0")
    settings = {"LD_LIBRARY_PATH": str(home), "LD_PRELOAD": library.name}
    with running(program, env=settings) as process:
        settle(process.pid)
        text = why_with_status(process.pid)
        shows(f"id {style}: a process as it was", text, DEADLOCK, never=["Note"])
        make_library(library, link, "-O2")
        name = f"id {style}: a process whose library was rebuilt"
        text = why_with_status(process.pid, env=GDB_ALONE)
        shows(f"{name}, in gdb", text, DEADLOCK, r"^Note: stacks may be wrong.*libuser")
        if has_libdw():
            shows(name, why_with_status(process.pid), DEADLOCK, never=["Note"])

        make_library(runtime, link, "-Wl,-soname,libgomp.so.1")
        name = f"id {style}: a process whose runtime was replaced"
        shows(
            f"{name}, in gdb",
            why_with_status(process.pid, env=GDB_ALONE),
            r"\Agompd: .*libgomp.*replaced.*--sysroot.*\nstatus 2\n\Z",
        )
        if has_libdw():
            shows(name, why_with_status(process.pid), DEADLOCK, never=["Note"])

# Each kind of lock outside OpenMP is followed to its owner, and no further.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from pathlib import Path

from as_user import (
    GDB_ALONE,
    RUNTIME_DIR,
    at,
    build,
    check,
    execute,
    family,
    shows,
    unsupported,
    why_json,
)
from hanging import (
    CYCLE,
    FREE,
    MUTEXES,
    ONCE,
    OURS,
    PROVEN,
    STUCK,
    from_core,
    hanging,
    has_kinds,
    here,
    holds,
    proves,
)

OWNERS = build("waits/owners.c", "-O2")
WITH_CORE = (
    "mutexes robust",
    "streams",
    "mutexes inherit_in_thread",
    "once",
    "arena",
    "ended_owner",
    "handler SIGFPE",
)


def in_c():
    for case, patterns in PROVEN.items():
        proves("C", (*OURS, OWNERS), case, patterns, case in WITH_CORE)
    mixed = holds("queue_lock", "mesh_mutex"), holds("mesh_mutex", "queue_lock")
    proves("C", (*OURS, OWNERS), "with_lock", (CYCLE, *mixed))
    fault = rf"\ACrash: .*SIGSEGV.*{here('/* store')}", r"critical \(journal\), which"
    proves("C", (*OURS, OWNERS), "handler_in_critical", fault)
    if execute("chrt", "--fifo", "1", "true").returncode == 0:
        proves("C", (*OURS, OWNERS), "mutexes protect", (CYCLE, *MUTEXES))
    else:
        unsupported("a mutex with a ceiling needs the right to real-time priority")

    static = build("waits/owners.c", "-static", "-O2")
    for case in "mutexes normal", "streams", "two_onces":
        proves("static", (static,), case, PROVEN[case][:1])
    stripped = build("waits/owners.c", "-s", "-O2")
    proves(
        "stripped", (stripped,), "once", (CYCLE, "the mutex at 0x", "the flag at 0x")
    )


def unproven():
    for case, pattern in {
        "with_alarm": "holds log_mutex, waits for mesh_mutex",
        "slow_owner": r"\AWaiting: 1 thread waits for Thread 3, which holds mesh_mutex",
        "timed": "holds mesh_mutex and is in pthread_mutex_timedlock",
        "in_shared_memory": r"Nothing is proven of process \d+",
        "held_by_forker": r"Nothing is proven of process \d+",
        "between_regions": "holds mesh_mutex and is idle",
        "waiting_handler": rf"\AWaiting: .*got SIGSEGV .*{here('unproven store')}",
    }.items():
        with hanging(*OURS, OWNERS, case, until=pattern) as (pid, text):
            shows(case, text, FREE, pattern, never=["^Deadlock", "^Crash"])
            if case == "held_by_forker":
                for env in {}, GDB_ALONE:
                    text = from_core(OWNERS, family(pid)[-1], env=env)
                    shows(f"{case}, from a core, {env}", text, FREE, "for mesh_mutex")
    alone = {"ALONE": "1"}
    with hanging(OWNERS, "with_alarm", until="SIGALRM", env=alone) as (_, text):
        shows("only an alarm", text, FREE, "only the handler for SIGALRM", *MUTEXES)


def in_json():
    with hanging(OWNERS, "rwlock", "writer", until=STUCK) as (pid, _):
        report = why_json(pid)
    locks = {lock["name"]: lock for lock in report["locks"]}
    (main,) = (thread for thread in report["threads"] if thread["lwp"] == pid)
    table, mesh = locks["table_lock"], locks["mesh_mutex"]
    check(
        "the rows of a cycle",
        (table["kind"], mesh["kind"]) == ("rwlock", "mutex")
        and (mesh["owner"], table["waiters"]) == (main["id"], [main["id"]])
        and mesh["waiters"] == [table["owner"]]
        and (main["wait"], main["lock"]) == ("lock", table["id"])
        and main["call"] == "pthread_rwlock_wrlock"
        and [edge["cycle"] for edge in report["edges"]] == [True] * 4,
        report,
    )


def in_two_runtimes():
    """Each runtime's snapshot has the mutexes, and they are told once."""
    original = (RUNTIME_DIR / "libgomp.so.1").read_bytes()
    other = Path("libgomX.so.1").resolve()
    other.write_bytes(original.replace(b"libgomp.so.1\0", b"libgomX.so.1\0"))
    loading = *OURS, "env", "LD_PRELOAD=libgomp.so.1 libgomX.so.1"
    with hanging(
        *loading, OWNERS, "mutexes", until=STUCK, env={"LD_LIBRARY_PATH": "."}
    ) as (pid, _):
        report = why_json(pid)
        has_kinds("two runtimes", pid, "lock-cycle", "two-runtimes")
    counts = [len(report[table]) for table in ("runtimes", "locks", "edges")]
    check("two runtimes: the rows", counts == [2, 2, 4], report)


def in_cxx(level):
    if not (program := build("waits/owners.cc", level, name=f"owners-cc{level}")):
        return
    start = "the initialisation of"
    for case, patterns in {
        "guard": (
            "Thread 1 runs " + f"{start} epsilon, waits for mesh_mutex",
            holds("mesh_mutex", f"{start} epsilon .*")
            + at("waits/owners.cc", "// epsilon"),
        ),
        "two_guards": (
            f"Thread 1 runs {start} column_count, waits for {start} row_count",
        ),
        "call_once": (rf"\(OpenMP 0/2\) runs {ONCE} tables_flag, waits at the end",),
        "join": (holds("table_mutex", "the end of Thread"),),
        "on_heap": (holds(r"accounts\[1\].mutex", r"accounts\[2\].mutex"),),
        "forked_guard": (
            f"{start} loaded was begun by a thread that stayed in the parent",
        ),
    }.items():
        proves(f"C++ {level}", (*OURS, program), case, patterns)
    with hanging(*OURS, program, "slow_guard", until="loaded") as (_, text):
        shows(
            f"a slow initialiser, {level}",
            text,
            FREE,
            f"Thread 3, which runs {start} loaded",
        )


def in_fortran():
    if program := build("waits/two-units.f90", "-O2"):
        first = r"\(OpenMP 0/2\) holds Fortran unit 17, waits for Fortran unit 23"
        proves("Fortran", (program,), "two units", (CYCLE, first))


in_c()
unproven()
in_json()
in_two_runtimes()
in_cxx("-O0")
in_cxx("-O2")
in_fortran()

# "gompd why" and "gompd profile" on the mpirun of a job that runs without gompd.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import json
import math
import os
import sys

from as_user import (
    GDB_ALONE,
    GOMPD,
    at,
    build,
    check,
    compiler_for,
    gompd,
    has_libdw,
    running,
    shows,
    unsupported,
    wait_until,
    why_json,
    why_with_status,
    write_source,
)
from mpi_jobs import ALONE, LAUNCHERS, MISMATCH, PEERS, RANKS, build_for, launched

FORTRAN = """\
program three_ways
  use mpi_f08
  integer :: rank, total
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  !$omp parallel num_threads(2)
  !$omp barrier
  !$omp end parallel
  print '(a)', 'ready'
  flush (6)
  if (rank == 0) call MPI_Barrier(MPI_COMM_WORLD)
  if (rank > 1) call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Finalize()
end program
"""
SEIZE = """\
import ctypes, sys, time
assert ctypes.CDLL(None).ptrace(0x4206, int(sys.argv[1]), None, None) == 0
print()
time.sleep(100)
"""
ONE_THREAD = {"OMP_NUM_THREADS": "1"}
QUICKLY = "--rate", "300", "--duration", "1.5"


def job(mpi, mode, size=4, before=(), program=None, **options):
    command = *before, program or build_for(mpi), mode
    return launched(*LAUNCHERS[mpi], "-n", str(size), *command, ready=size, **options)


def settled(pid, size):
    """Wait until SIZE ranks are in MPI."""

    def count():
        threads = (t for c in why_json(pid)["children"] for t in c.get("threads", ()))
        return sum(bool(thread["mpi"]) for thread in threads)

    wait_until(lambda: count() >= size)


def warnings(answer):
    return [finding for each in answer["jobs"] for finding in each["findings"]]


def calls(answer):
    rows = (row for finding in warnings(answer) for row in finding["calls"])
    return [(x["ranks"], x["call"], x["location"]["line"]) for x in rows]


def when_warned(pid, **options):
    """The ranks are a few instructions from their calls, but may have no CPU."""
    for _ in range(3):
        if "Warning" in (text := why_with_status(pid, **options)):
            break
    return text


def mismatch():
    # Each rank is a script, under a script.
    script = "sh", "-c", '"$@"; exit', "sh"
    command = *LAUNCHERS["mpich"], "-n", "4", *script, build_for("mpich"), "barrier"
    with launched(
        "sh", "-c", 'trap "kill \\$!; wait" TERM; "$@" & wait', "sh", *command, ready=4
    ) as shell:
        shows(
            "a collective that differs",
            when_warned(shell.pid),
            MISMATCH,
            "no proof",
            rf"^rank 2: .* MPI_Barrier, called from {ALONE}\nranks 0-1, 3: {PEERS}\n\n",
            "^status 0",
            never=["hydra"],
        )
        answer = why_json(shell.pid)
        told = [(x["kind"], x["stuck"]) for x in warnings(answer)]
        check("it is in the JSON", told == [("collective-mismatch", False)], answer)
        check(
            "beside the keys for one process",
            answer["pid"] == shell.pid and len(answer["children"]) >= 8,
            answer,
        )
        ranks = [x["pid"] for e in answer["jobs"][0]["entries"] for x in e["processes"]]
        shows(
            "some of the ranks by their ids, with gdb",
            why_with_status(*ranks[:2], env=GDB_ALONE),
            r"\AWarning.*\n  rank 0 +MPI_Allreduce.*\n  rank 2 +MPI_Barrier",
        )


def finalize():
    end = f"main at {at(RANKS, 'MPI_Finalize')}"
    with job("openmpi", "receive", 3) as launcher:
        shows(
            "a rank that has finished without sending",
            when_warned(launcher.pid),
            rf"\AWarning: some .* MPI_Finalize.*\n  rank 2 +MPI_Finalize +{end}\n"
            r"  ranks 0-1 +MPI_Recv",
        )
    if not compiler_for("x.f90"):
        unsupported("three_ways.f90 needs a compiler for its language")
        return
    source = write_source("three_ways.f90", FORTRAN)
    for mpi, level in ("openmpi", "-O2"), ("mpich", "-O0"):
        with job(mpi, "", program=build_for(mpi, source, level)) as launcher:
            for _ in range(3):
                if seen := calls(answer := why_json(launcher.pid)):
                    break
        wanted = [
            ([1], "MPI_Finalize", 13),
            ([0], "MPI_Barrier", 11),
            ([2, 3], "MPI_Allreduce", 12),
        ]
        check(f"Fortran's calls under {mpi}", seen == wanted, answer["jobs"])


def healthy():
    with job("openmpi", "slow") as launcher:
        settled(launcher.pid, 3)
        shows(
            "calls that differ while a rank is slow",
            why_with_status(launcher.pid),
            r"\Arank 2: .* in sleep.*\nrank 0: .* MPI_Gather.*\n"
            r"ranks 1, 3: .* MPI_Barrier",
            "^status 0",
            never=["Warning"],
        )
    with job("openmpi", "alternate", 2) as launcher:
        answers = [why_json(launcher.pid) for _ in range(8)]
        check("a loop of collectives", not any(map(warnings, answers)), answers)
        check("runs on", launcher.poll() is None)


def proof():
    with job("openmpi", "deadlock", before=(GOMPD, "run")) as launcher:
        settled(launcher.pid, 3)
        wait_until(lambda: gompd("why", str(launcher.pid)).returncode)
        shows(
            "a deadlock in one rank",
            why_with_status(launcher.pid),
            rf"\Arank 2: lock cycle.*\nranks 0-1, 3: {PEERS}\n\nRank 2 of 4",
            "^status 1",
        )
        # As under Yama, where only the ranks have been opened.
        with running(sys.executable, "-uc", SEIZE, str(launcher.pid)) as tracer:
            tracer.stdout.readline()
            text = why_with_status(launcher.pid)
        shows("an mpirun that may not be looked at", text, r"\Arank 2: lock cycle")


def profiles():
    barrier = f"MPI_Barrier, called from compute at {at(RANKS, '/* compute */')}"
    with job("mpich", "uneven", 2, env=ONE_THREAD) as launcher:
        shows(
            "the profile of uneven ranks",
            gompd("profile", *QUICKLY, str(launcher.pid)).stdout,
            r"\AOf 2 ranks' time, \d+% is work and \d+% is in MPI",
            "lost in MPI, waiting for rank 1",
            rf"^\d+% of the run is in {barrier}",
        )
    command = (
        *LAUNCHERS["openmpi"],
        "-n",
        "2",
        "--bind-to",
        "none",
        build_for("openmpi"),
    )
    options = "--json", "--output", "job.json", "--rate", "300", "--duration", "3"
    gompd("profile", *options, "--", *command, "uneven", env={"OMP_NUM_THREADS": "2"})
    with open("job.json") as file:
        answer = json.load(file)
    whole = answer["whole_job"]
    first, last = (x["shares"] for x in whole["profiles"])
    check(
        "a job that the profiler starts",
        [x["rank"] for x in whole["profiles"]] == [0, 1] and answer["threads"],
        answer,
    )
    check("its shares sum to 1", math.isclose(sum(whole["shares"].values()), 1), whole)
    check(
        "a worker that waits for MPI is not blamed on serial code",
        first["mpi"] > max(first["work"], 3 * first["serial"], last.get("mpi", 0)),
        whole,
    )
    with job("mpich", "even", 2, env=ONE_THREAD) as launcher:
        done = gompd("profile", "--json", *QUICKLY, str(launcher.pid))
    shares = json.loads(done.stdout)["whole_job"]["shares"]
    check("even work is mostly work", shares["work"] > shares["mpi"], shares)


def starting():
    """As in "mpirun ... & gompd profile $!", where the job is slow to start."""
    late = "sh", "-c", 'sleep 1; exec "$@"', "sh"
    rank = build_for("mpich"), "even"
    mpirun = *LAUNCHERS["mpich"], "-n", "1", *rank, ":", "-n", "1"
    by_hand = 'export PMI_SIZE=2; PMI_RANK=0 "$0" & sleep 1; PMI_RANK=1 "$0" & wait'
    for what, command in (
        ("a launcher that has no ranks yet", (*late, *mpirun, *rank)),
        ("a rank that has no runtime yet", (*mpirun, *late, *rank)),
        ("ranks that come one by one", ("sh", "-c", by_hand, build("slow/balanced.c"))),
    ):
        with launched(*command, env=ONE_THREAD) as launcher:
            done = gompd("profile", "--json", "--duration", "3", str(launcher.pid))
        whole = json.loads(done.stdout).get("whole_job", {"profiles": []})
        seen = [x["rank"] for x in whole["profiles"]]
        check(what, seen == [0, 1] and not whole["unreadable"], done.stdout)


mismatch()
finalize()
healthy()
proof()
if has_libdw() and os.uname().machine == "x86_64":
    profiles()
    starting()
else:
    unsupported("needs a build with libdw")

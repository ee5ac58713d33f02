# Ranks by the variables that srun documents, and "gompd why" on many reports.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import contextlib
import copy
import json
import os
import signal

from as_user import at, build, check, gompd, hung, shows, why_json
from watched import new_directory, outcome, reports_in, watching

HOST = os.uname().nodename
CYCLE = "lock cycle between OpenMP threads 0 and 1, transfer at " + at(
    "lock-cycle.c", "omp_set_lock (to)"
)
READ = (
    "the team waits for OpenMP thread 3, which is in read, called from read_input at "
    + at("straggler.c", "read (ends")
)
DEADLOCK, STRAGGLER = build("lock-cycle.c", "-O2"), build("straggler.c", "-O2")


def srun(rank, size):
    return {
        "SLURM_JOB_ID": "4711",
        "SLURM_STEP_ID": "0",
        "SLURM_PROCID": str(rank),
        "SLURM_NTASKS": str(size),
        "SLURM_STEP_NUM_TASKS": str(size),
    }


def slurm_step():
    """Return the reports of a step of two ranks, of which the second is stuck."""
    directory, commands = new_directory(), new_directory()
    (commands / "scancel").write_text('#!/bin/sh\necho "$@" > "$0.called"\n')
    (commands / "scancel").chmod(0o755)
    env = {**srun(1, 2), "PATH": f"{commands}:{os.environ['PATH']}"}
    with watching(STRAGGLER, env=srun(0, 2), directory=directory) as peer:
        options = {"options": ["--kill-if-stuck"], "directory": directory}
        odd = outcome(DEADLOCK, env=env, **options)
    asked = (commands / "scancel.called").read_text()
    shows(
        "Slurm's controller is to end the step",
        asked,
        r"\A--ctld --signal=KILL 4711\.0$",
    )
    (commands / "scancel.called").unlink()
    shell = {**env, "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"}
    outcome(DEADLOCK, env=shell, options=["--kill-if-stuck"])
    check("but not one of a single task", os.listdir(commands) == ["scancel"])
    stems = f"{HOST}.rank0.{peer.pid}", f"{HOST}.rank1.{odd.pid}"
    wanted = [f"{stem}.{kind}" for stem in stems for kind in ("json", "txt")]
    files = sorted(os.listdir(directory))
    check("both report, by host and rank", files == wanted, files)
    done = gompd("why", directory)
    shows("the step", done.stdout, rf"\Arank 1: {CYCLE}\nrank 0: {READ}\n\n", "^Cure")
    check("exit status 1", done.returncode == 1)
    return reports_in(directory)


def job_script():
    variables = {"SLURM_JOB_ID": "4711", "SLURM_PROCID": "0", "SLURM_NTASKS": "64"}
    ended = outcome("sh", "-c", "kill -SEGV $$", env=variables)
    seen = [report["batch"]["rank"] for report in ended.reports]
    check("a job script is no rank", seen == [None], ended.told)
    done = gompd("why", ended.directory)
    shows(
        "a crash outside OpenMP",
        done.stdout,
        r"\A.*crash \(SIGSEGV\) in a thread",
        "no OpenMP runtime",
    )
    check("is a crash", (done.returncode, ended.returncode) == (1, -signal.SIGSEGV))


def put(directory, report, rank, name=None, **changes):
    report = copy.deepcopy(report)
    report["batch"].update({"rank": rank, "ranks": 64, **changes})
    path = directory / f"{name or rank}.json"
    path.write_text(json.dumps(report))
    return path


def many(waiting, stuck):
    directory = new_directory()
    for rank in range(64):
        put(directory, stuck if rank == 5 else waiting, rank)
    lines = rf"\Arank 5: {CYCLE}\nranks 0-4, 6-63: {READ}\n\n"
    shows("64 ranks", gompd("why", directory).stdout, lines)

    (directory / "7.json").unlink()
    whole = (directory / "8.json").read_text()
    damage = {8: whole[: len(whole) // 2], 9: "", 10: "[]", 11: "[" * 100000}
    damage[12] = whole.replace('"threads"', '"treads"')
    for rank, text in damage.items():
        (directory / f"{rank}.json").write_text(text)
    put(directory, waiting, "13")
    put(directory, waiting, 14, ranks=10**12)
    put(directory, {**waiting, "schema": 2}, 15)
    os.mkfifo(directory / "pipe.json")
    done = gompd("why", directory)
    shows(
        "missing and damaged reports are named",
        done.stdout + done.stderr,
        rf"\Arank 5: {CYCLE}\nranks 0-4, 6, 16-63: {READ}\nranks 7-15: no report\n",
        *(rf"/{name}\.json: damaged" for name in (*range(8, 15), "pipe")),
        r"/15\.json: .*newer gompd",
    )
    answer = why_json(directory)
    first, rest = answer["jobs"][0]["entries"]
    seen = first["proven"], len(rest["processes"]), len(answer["unreadable"])
    holds = seen == (True, 54, 9) and answer["jobs"][0]["missing"] == [*range(7, 16)]
    check("and in JSON", holds, answer)


def oddities(waiting, stuck):
    directory = new_directory()
    other = copy.deepcopy(waiting)
    for thread in other["threads"]:
        thread["thread_num"] = 3 - thread["thread_num"]
    put(directory, waiting, 0, ranks=2)
    path = put(directory, other, 1, ranks=2)
    done = gompd("why", directory)
    shows("thread numbers divide no story", done.stdout, "^ranks 0-1: .* for a thread,")
    check("nothing proven: exit status 0", done.returncode == 0)
    shows("one file", gompd("why", path).stdout, r"\Arank 1: ", never=["no report"])

    put(
        directory,
        stuck,
        0,
        "old",
        job="1.0",
        time="2001-01-01T00:00:00Z",
        host="\33[2J",
    )
    text = gompd("why", directory).stdout
    shows("jobs stay apart", text, r"\AJob 4711\.0.*\nranks 0-1.*\n\nJob 1\.0")
    text = gompd("why", directory / "old.json").stdout
    shows("a report cannot steer the terminal", text, r"\\x1b\[2J", never=["\33"])

    done = gompd("why", new_directory())
    shows("an empty directory", done.stdout, "has no reports")
    check("exit status 2", done.returncode == 2)


def runs_without_ranks(waiting, stuck):
    """A user runs a program again and again, and keeps the directory."""
    (crashed,) = outcome("sh", "-c", "kill -SEGV $$").reports
    directory = new_directory()
    for year, report in enumerate([crashed, stuck, stuck, waiting], 2001):
        time = f"{year}-01-01T00:00:00Z"
        put(directory, report, None, str(year), job=None, ranks=None, time=time)
    text = gompd("why", directory).stdout
    shows("the latest proof leads", text, rf"\A.*{CYCLE}\n", r"^Process .*\(2003-")


def several_pids():
    with contextlib.ExitStack() as stack:
        pids = [
            str(stack.enter_context(hung(program, env=srun(rank, 8))))
            for rank, program in enumerate([STRAGGLER, DEADLOCK, STRAGGLER])
        ]
        done = gompd("why", *pids, "999999999")
    lines = rf"\Arank 1: {CYCLE}\nranks 0, 2: {READ}\n999999999: there is no process"
    shows("several pids", done.stdout, lines, never=["no report"])


waiting, stuck = slurm_step()
job_script()
many(waiting, stuck)
oddities(waiting, stuck)
runs_without_ranks(waiting, stuck)
several_pids()

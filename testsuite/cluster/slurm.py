# Jobs on three nodes of a real Slurm.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import contextlib
import json
import os
import re
import signal
import time
from pathlib import Path

import nodes
from as_user import (
    GOMPD,
    build,
    check,
    execute,
    gompd,
    running,
    shows,
    wait_until,
    why_json,
    why_with_status,
    write_source,
)
from mpi_jobs import CROWDED, MISMATCH, OPEN_MPI, PEERS, build_for, launched

nodes.enter_login_node()
os.environ.update(UCX_TLS="self,tcp", UCX_NET_DEVICES="lo")
os.environ["PATH"] = f"{Path(GOMPD).parent}:{os.environ['PATH']}"
SRUN = "srun", "--mpi=pmi2", "--nodes=3", "--ntasks=4", "--distribution=cyclic"
PROGRAM, DEADLOCK = build_for("mpich"), build("lock-cycle.c", "-O2")
# As in a job with more nodes than steps.
WITH_ONE_STEP = (
    *("python3", "-c"),
    f"import sys; sys.path.insert(0, '{Path(GOMPD).parents[1]}/gdb-python'); "
    "from gompd import cli; from gompd.jobs import slurm; slurm._MAX_STEPS = 1; "
    "cli.main(*sys.argv[1:])",
    *(GOMPD, "../runtime/lib", "", "default", "default"),
)
GUIDE = Path(os.environ["OMPD_TOP_SRCDIR"], "docs/batch.md").read_text()


def queue(*options):
    return execute("squeue", "--noheader", *options).stdout.split()


@contextlib.contextmanager
def step(*command, ready=4, **options):
    """Give srun's process, with its job's id."""
    try:
        with launched(*command, ready=ready, **options) as process:
            (process.job,) = wait_until(lambda: queue("-t", "running", "-o", "%A"))
            yield process
    finally:
        wait_until(lambda: not queue())


@contextlib.contextmanager
def submitted(script, *options):
    """Give the id of a batch job, and a function that returns its output."""
    path = write_source("job.sh", script)
    job = execute("sbatch", "--parsable", *options, path).stdout.strip()
    output = Path(f"slurm-{job}.out")
    try:
        wait_until(output.exists)
        yield job, output.read_text
    finally:
        execute("scancel", job)
        wait_until(lambda: not queue())


def killed(mode, *options):
    directory = Path(f"reports-{mode}")
    directory.mkdir()
    command = *SRUN, GOMPD, "run", "--report", directory, *options, PROGRAM, mode
    with step(*command) as srun:
        output = srun.communicate(timeout=100)[0]
    check(f"{options[-1]} ends the step", srun.returncode == 137, output)
    drained = execute("sinfo", "--noheader", "--list-reasons").stdout
    check(f"{options[-1]} leaves every node in service", not drained, drained)
    hosts = sorted(path.name.rsplit(".", 2)[0] for path in directory.glob("*.json"))
    wanted = ["node1.rank0", "node1.rank3", "node2.rank1", "node3.rank2"]
    check(f"{options[-1]}: every rank reports", hosts == wanted, hosts)
    return why_with_status(directory)


def watched():
    text = killed("deadlock", "--kill-if-stuck")
    shows("the stuck rank", text, rf"\Arank 2: lock cycle.*\nranks 0-1, 3: {PEERS}\n\n")
    text = killed("barrier", "--timeout", "6", "--kill-at-timeout")
    shows("the timeout's reports", text, MISMATCH)

    Path("contained").mkdir()
    watch = GOMPD, "run", "--report", "contained", "--kill-if-stuck"
    with step(*SRUN, "-K", "env", "PATH=/none", *watch, PROGRAM, "deadlock") as srun:
        output = srun.communicate(timeout=100)[0]
    shows("without scancel, srun -K ends the step", output, "tasks 0,3: Terminated")
    shows(
        "and there are reports", why_with_status("contained"), r"\Arank 2: lock cycle"
    )

    Path("alone").mkdir()
    shell = f"gompd run --report alone --kill-if-stuck '{DEADLOCK}'; echo went on"
    shows("a step of one task", execute("srun", "sh", "-c", shell).stdout, "went on")


def running_job(daemons):
    with step(*SRUN, PROGRAM, "barrier") as srun:
        text = why_with_status("--slurm", srun.job)
        shows(
            "--slurm", text, MISMATCH, "^Rank 2 of 4, process .* on node3", "^status 0"
        )
        (job,) = why_json("--slurm", srun.job)["jobs"]
        seen = job["job"], job["missing"], [x["kind"] for x in job["findings"]]
        check("its JSON", seen == (f"{srun.job}.0", [], ["collective-mismatch"]), job)
        # From here, the processes of all nodes can be seen.
        shows("srun's own process", why_with_status(srun.pid), MISMATCH)

        slurmd = execute("pgrep", "-g", str(daemons["node2"].pid), "^slurmd$").stdout
        os.kill(int(slurmd), signal.SIGSTOP)
        start = time.monotonic()
        text = why_with_status("--slurm", srun.job)
        seconds = time.monotonic() - start
        in_parts = execute(*WITH_ONE_STEP, "why", "--slurm", srun.job).stdout
        os.kill(int(slurmd), signal.SIGCONT)
        shows(
            "a node that does not answer",
            text,
            r"\AWarning.*\n  rank 2 +MPI_Barrier.*\n  ranks 0, 3 +MPI_Allreduce",
            "1 other rank not seen",
            "^rank 1: no report\nnode2: did not answer",
        )
        check("is not awaited for long", seconds < 60)
        shows(
            "nor does it silence a node of its step",
            in_parts,
            "^rank 2: .*\nranks 0, 3: .*\nrank 1: no report\nnode2: did not answer",
        )
        check("the job runs on", srun.poll() is None)
        wait_until(lambda: queue("--steps", "-o", "%i") == [f"{srun.job}.0"])
    script = "srun sleep 9 & sleep 1; gompd why $!; gompd profile $!; wait"
    done = execute(*nodes.on_host("login", "sh", "-c", script))
    for command, text in ("why", done.stdout), ("profile", done.stderr):
        cure = f'no rank on this machine; try "gompd {command} --slurm'
        shows(f"{command} on an srun with no rank here", text, cure)
    shows("a job that has ended", why_with_status("--slurm", "999"), "is not running")


def in_job_scripts():
    ranks = " ".join([*SRUN, f"'{PROGRAM}'", "barrier"])
    script = f"#!/bin/sh\n{ranks} > ready &\nuntil [ -e go ]; do sleep 1; done\n"
    with submitted(f"{script}gompd why $!; echo end; wait", "-N3", "-n6") as (
        _,
        output,
    ):
        ready = Path("ready")
        wait_until(lambda: ready.exists() and ready.read_text().count("ready") == 4)
        Path("go").touch()
        wait_until(lambda: output().endswith("end\n"))
        shows(
            "srun's own node",
            output(),
            rf"^ranks 0, 3: {PEERS}\nranks 1-2: not on this machine",
        )

    script = f"#!/bin/sh\nmpirun.mpich -n 4 -ppn 2 '{PROGRAM}' barrier"
    with submitted(script, "-N2", "-n4") as (job, output):
        wait_until(lambda: output().count("ready") == 4)
        text = why_with_status("--slurm", job)
        shows("Hydra on two nodes", text, MISMATCH, never=["hydra", "^Job"])


def recipe():
    """Run the guide's script, on a limit that brings its signal at once."""
    script = re.search(r"```sh\n(#!/bin/bash\n#SBATCH --signal.*?)```", GUIDE, re.S)[1]
    mpirun = " ".join([*OPEN_MPI, *CROWDED, "-n", "4"])
    script = script.replace(
        "mpirun ./solver", f"{mpirun} '{build_for('openmpi')}' barrier"
    )
    script = script.replace("@120", "@170")
    with submitted(script, "--time=4", "-n4") as (job, output):
        wait_until(lambda: "Rank 2 of 4" in output())
        shows("the guide's recipe", output(), MISMATCH.replace(r"\A", "^"))
        time.sleep(2)
        check("leaves the job running", queue("-j", job, "-o", "%T") == ["RUNNING"])


def without_ranks():
    with submitted(f"#!/bin/sh\necho ready; '{DEADLOCK}'") as (job, output):
        wait_until(output)
        wait_until(lambda: gompd("why", "--slurm", job).returncode == 1)
        shows("a job without ranks", why_with_status("--slurm", job), "^Deadlock")
    with submitted("#!/bin/sh\nsleep 100") as (job, _):
        text = why_with_status("--slurm", job)
        shows("one without OpenMP", text, "no program with OpenMP", "^status 2")


def profiles():
    command = "srun", "--mpi=pmi2", "--nodes=2", PROGRAM, "uneven"
    with step(*command, ready=2, env={"OMP_NUM_THREADS": "1"}) as srun:
        options = "profile", "--rate", "300", "--slurm", srun.job
        text = gompd(*options, "--duration", "2").stdout
        shows("profile --slurm", text, r"\AOf 2 ranks'", "in MPI, waiting for rank 1")
        with running(GOMPD, *options, "--json", "--duration", "100") as tool:
            time.sleep(5)
            tool.send_signal(signal.SIGINT)
            whole = json.loads(tool.communicate(timeout=30)[0])["whole_job"]
        hosts = [each["host"] for each in whole["profiles"]]
        check("Ctrl-C gives the result so far", hosts == ["node1", "node2"], whole)
        check("the job runs on", srun.poll() is None)


def binding():
    """The cure for a rank that srun has bound to one CPU."""
    balanced = build("slow/balanced.c", "-O2")

    def findings(*options):
        command = "srun", "--exact", *options, GOMPD, "profile", "--json"
        done = execute(*command, "--duration", "1", "--", balanced, env=TWO)
        return {x["kind"]: x["cure"] for x in json.loads(done.stdout)["findings"]}

    cure = re.search(r'"srun (\S+)"', findings("--cpus-per-task=1")["few-cpus"])[1]
    check(f"srun {cure} frees the team", "few-cpus" not in findings(cure))


TWO = {"OMP_NUM_THREADS": "2"}
with nodes.cluster() as started:
    watched()
    running_job(started)
    in_job_scripts()
    recipe()
    without_ranks()
    profiles()
with nodes.cluster(os.cpu_count(), "task/affinity"):
    binding()

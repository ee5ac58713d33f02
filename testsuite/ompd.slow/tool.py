# "gompd profile" and "gompd top" as commands.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

from as_user import (
    GOMPD,
    NO_GDB,
    at,
    build,
    check,
    gompd,
    hung,
    running,
    shows,
    thread_states,
    wait_until,
    write_source,
)
from profiling import QUICKLY, RUNTIMES, TWO, kinds, profile

imbalance = build("slow/imbalance.c", "-O2")
VERDICT = r"\AOf 2 threads' time, \d+% is work\.  .*\d+% (is lost )?to imbalance"


def has_team(pid, size=2):
    return len(thread_states(pid)) >= size and "python" not in os.readlink(
        f"/proc/{pid}/exe"
    )


def is_sampling(tool):
    """It blocks every signal while it is at that."""
    return "SigBlk:\tfffffff" in Path(f"/proc/{tool.pid}/status").read_text()


def on_terminal(*arguments):
    def become():
        os.setsid()
        os.close(os.open(os.ttyname(own), os.O_RDWR))

    other, own = pty.openpty()
    with subprocess.Popen(
        [GOMPD, *arguments], stdout=own, stderr=own, preexec_fn=become
    ):
        os.close(own)
        text = b""
        with open(other, "rb", 0) as screen:
            try:
                while part := screen.read(4096):
                    text += part
            except OSError:
                pass
    return text.decode()


def files(pid):
    svg, folded = Path("a <time> line.svg"), Path("folded stacks")
    result = gompd(
        "profile", *QUICKLY, "--svg", svg, "--folded", folded, pid, env=NO_GDB
    )
    shows(
        "the text",
        result.stdout,
        VERDICT,
        "^Cure: ",
        "all threads$",
        "thread 1$",
        "^Parallel efficiency .*load balance",
    )
    check("it fits a screen", result.stdout.count("\n") < 24, result.stdout)
    check(
        "nothing else is printed", (result.returncode, result.stderr) == (0, ""), result
    )

    picture = [
        (x.tag.rpartition("}")[2], x.text or x.get("class"))
        for x in ElementTree.parse(svg).getroot()
    ]
    first, second = (picture.index(("text", f"thread {n}")) for n in (0, 1))
    check(
        "the timeline has thread 0 wait",
        ("path", "imbalance") in picture[first:second],
        picture,
    )
    check("and thread 1 work", ("path", "work") in picture[second:], picture)

    stacks = [line.rpartition(" ") for line in folded.read_text().splitlines()]
    check(
        "each stack runs to main",
        all(x[0].startswith("main") and x[2].isdigit() for x in stacks),
        stacks,
    )
    region = rf"pair_forces \[parallel region at {at('slow/imbalance.c', '#pragma')}"
    times = [int(time) for stack, _, time in stacks if re.search(region, stack)]
    check("they have both threads' time", 1500 < sum(times) < 3000, stacks)


def interrupted(pid):
    command = GOMPD, "profile", "--json", "--rate", "600", "--duration", "100", pid
    with running(*command) as tool:
        wait_until(lambda: is_sampling(tool))
        check("another look can be taken meanwhile", gompd("why", pid).returncode == 0)
        time.sleep(0.7)
        tool.send_signal(signal.SIGINT)
        record = json.loads(tool.stdout.read())
        check(
            "Ctrl-C gives the result",
            tool.wait() == 0 and "imbalance" in kinds(record),
            record,
        )
    for _ in range(5):
        with running(GOMPD, "profile", "--rate", "10000", pid) as tool:
            wait_until(lambda: is_sampling(tool))
    wait_until(lambda: all(state in "RS" for state, _ in thread_states(pid)))
    check(
        "it outlives a profiler that is killed",
        "imbalance" in gompd("profile", *QUICKLY, pid).stdout,
    )


def others(pid):
    record = json.loads(
        gompd("profile", "--json", "--rate", "20", "--duration", "0.3", pid).stdout
    )
    check(
        "few samples blame nothing",
        not record["enough_samples"] and not kinds(record),
        record,
    )
    shows("and that is said", record["summary"], "^Too few samples")

    top = "top", "--rate", "600", "--interval", "0.5", "--duration", "1.2", pid
    text = gompd(*top).stdout
    check(
        "top tells it again and again",
        len(re.findall("^Of 2 threads", text, re.M)) >= 2,
        text,
    )
    shows("top on a terminal", on_terminal(*top), r"\A\033\[H\033\[J", "pair_forces")
    shows(
        "progress on a terminal",
        on_terminal("profile", "--duration", "0.4", pid),
        r"Sampling: 0 of 0\.4 s, \d+ samples?",
    )


with running(imbalance) as process:
    wait_until(lambda: has_team(process.pid))
    for part in files, interrupted, others:
        part(str(process.pid))
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: all(state == "T" for state, _ in thread_states(process.pid)))
    text = gompd("profile", "--duration", "0.2", str(process.pid)).stdout
    shows(
        "a stopped process has no time", text, "Too few samples to blame anything: 0,"
    )
    check(
        "and stays stopped",
        all(state == "T" for state, _ in thread_states(process.pid)),
    )

for runtime, start in RUNTIMES.items():
    result = gompd(
        "profile",
        "--rate",
        "10000",
        "--output",
        "report",
        "--",
        *start,
        build("slow/fragile.c", "-O2"),
        "1.5",
    )
    check(
        f"{runtime}: no call fails, and no signal is lost",
        (result.returncode, result.stdout) == (0, "unharmed\n"),
        result,
    )
    shows(
        f"{runtime}: threads that come and go are counted",
        Path("report").read_text(),
        r"\AOf [3-6] threads' time",
        "^From \\d{3,} samples",
    )

    with hung(build("lock-cycle.c", "-O0"), unpatched=not start) as pid:
        before = thread_states(pid)
        text = gompd("profile", "--rate", "600", "--duration", "0.4", str(pid)).stdout
        check(f"{runtime}: no sleeper is woken", thread_states(pid) == before)
    shows(
        f"{runtime}: a hang",
        text,
        "0% is work",
        "contention",
        rf'no thread was seen at work; "gompd why {pid}"',
    )

record = profile(
    build("slow/balanced.c", "-O2"),
    options=("--duration", "1.5"),
    env={"OMP_NUM_THREADS": "100"},
)
seconds = [thread["seconds"] / record["duration"] for thread in record["threads"]]
check(
    "each of many threads has its own time",
    len(seconds) == 100 and 0.2 < min(seconds) <= max(seconds) < 1.5,
    seconds,
)
check(
    "which is blamed on the CPUs alone",
    kinds(record) == ["few-cpus"],
    record["findings"],
)

ENDS = write_source(
    "ends.c",
    """#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
int main (int argc, char **argv) {
#pragma omp parallel
  for (volatile int i = 0; i < 1000000; i++) ;
  printf ("%s %d\\n", argv[1], getchar ());
  fflush (stdout);
  return argc > 2 ? raise (SIGKILL) : 7;
}
""",
)
ends = build(ENDS, "-O0")
result = gompd("profile", "--", ends, "--json", input="A")
check(
    "a program keeps its arguments, input and status",
    result.returncode == 7 and result.stdout.startswith("--json 65\n"),
    result,
)
check(
    "a signal that ends it shows",
    gompd("profile", "--", ends, "a", "b", input="").returncode == 128 + signal.SIGKILL,
)
with running(GOMPD, "profile", "--", imbalance, stderr=subprocess.DEVNULL) as tool:
    wait_until(lambda: is_sampling(tool))
    tool.terminate()
    check(
        "a signal to us goes on to it",
        tool.wait() == 128 + signal.SIGTERM and tool.stdout.read(),
    )

record = profile("sh", "-c", f"sleep 0.1; '{imbalance}' & trap 'kill $!' TERM; wait")
check(
    "a script's child is followed",
    "imbalance" in kinds(record) and "descends from" in record["notes"][0],
    record,
)
odd = shutil.copy(imbalance, "odd \033[1m;<name>")
subprocess.run(["strip", odd], check=True)
text = gompd(
    "profile", *QUICKLY, "--folded", "folded", "--svg", "svg", "--", f"./{odd}", env=TWO
).stdout
shows(
    "a stripped program with an odd name",
    text,
    VERDICT,
    r"the region at 0x\w+ in odd \\x1b",
    never=["\033"],
)
check(
    "its files stay text",
    "\033" not in Path("folded").read_text() and ElementTree.parse("svg"),
)
static = build("slow/contention.c", "-static", "-O2")
check("a static program", kinds(profile(static))[:1] == ["contention"])

for command in "profile", "top":
    with running("sh", "-c", 'sleep 1; exec "$0"', imbalance, env=TWO) as process:
        done = gompd(command, "--rate", "600", "--duration", "1", str(process.pid))
    shows(f"{command} on a script that has just begun", done.stdout, "^Of 2 threads")

with running("sleep", "100") as process:
    REFUSALS = {
        "no OpenMP runtime": ([str(process.pid)], 2),
        "there is no process": (["4194305"], 2),
        'a program after "--"': ([imbalance], 2),
        "cannot write /nonexistent/x": (
            ["--svg", "/nonexistent/x", "--", "touch", "has-run"],
            2,
        ),
        "cannot find nonexistent": (["--", "nonexistent"], 127),
        "--duration": (["--duration", "0", "1"], 2),
        "give a number from": (["--rate", "1e9", "1"], 2),
    }
    for pattern, (arguments, status) in REFUSALS.items():
        result = gompd("profile", *arguments)
        shows(
            f"refusal: {pattern}",
            f"{result.stderr}status {result.returncode}",
            pattern,
            f"status {status}",
        )
check("a refusal comes before the run", not Path("has-run").exists())
shows(
    "a program without OpenMP",
    gompd("profile", "--", "true").stdout,
    "no libgomp was seen",
)

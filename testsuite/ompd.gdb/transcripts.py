# The transcripts and the graph in the docs are what the commands print.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

# A transcript follows a comment that names its scenario.  A last line "..." leaves
# out the rest.  With --update, this script writes them instead.

import contextlib
import os
import re
import sys
from pathlib import Path

from as_user import RUN_TO_CRASH_IN_TASK, build, check, execute, gompd, hung, in_gdb

TOP = Path(os.environ["OMPD_TOP_SRCDIR"])
TRANSCRIPT = re.compile(r"(<!-- (\S+) -->\n```console\n)(.*?)(?=^```)", re.S | re.M)
UPDATE = "--update" in sys.argv


@contextlib.contextmanager
def subject(source, command):
    """Give the arguments that stand for the process or the core in COMMAND."""
    program = build(source, "-O0")
    if command.endswith(" core"):
        run = RUN_TO_CRASH_IN_TASK if source == "crash-in-task.c" else ["run"]
        in_gdb([program], *run, "gcore core")
        yield [program, "core"]
        os.unlink("core")
    else:
        with hung(program, forks="fork" in source) as pid:
            yield ["-p", str(pid)] if " -p " in command else [str(pid)]


def replay(source, transcript):
    command = transcript.partition("\n")[0]
    typed = re.findall(r"^\(gdb\) (.*)", transcript, re.M)
    with subject(source, command) as target:
        if typed:
            answers = in_gdb(target, *typed)
            text = "".join(f"(gdb) {c}\n{a}" for c, a in zip(typed, answers))
        else:
            # The warning of too few CPUs depends on the machine.
            text = gompd("why", *target).stdout.partition("\nWarning: ")[0]
    if transcript.endswith("\n...\n"):
        shown = max(1, transcript.count("\n") - 2)
        text = "".join(text.splitlines(keepends=True)[:shown]) + "...\n"
    return f"{command}\n{text}"


def same(first, second):
    def plain(text):
        # Newer gdbs number the threads that they attach to in another order.
        text = re.sub(r"(Threads?) [-\d, ]+(?=\(OpenMP)", r"\1", text)
        return re.sub(r"0x[0-9a-f]{4,}|  +", "_", text)

    return plain(first) == plain(second)


for page in (TOP / "docs/hangs.md", TOP / "docs/commands.md"):
    text = page.read_text()
    if UPDATE:
        page.write_text(TRANSCRIPT.sub(lambda m: m[1] + replay(m[2], m[3]), text))
        continue
    found = TRANSCRIPT.findall(text)
    check(
        f"{page.name}: each console block is a transcript, and there is one",
        0 < len(found) == text.count("```console"),
        [source for _, source, _ in found],
    )
    for _, source, transcript in found:
        fresh = replay(source, transcript)
        check(f"{page.name}: {source}", same(transcript, fresh), fresh)

with hung(build(str(TOP / "examples/lock-cycle.c"), "-O0", name="example")) as pid:
    (graph,) = in_gdb(pid, "omp graph")
if UPDATE:
    (TOP / "docs/graph.dot").write_text(graph)
    execute("dot", "-Tsvg", "graph.dot", "-o", "graph.svg", cwd=TOP / "docs")
check("graph.dot", graph == (TOP / "docs/graph.dot").read_text(), graph)

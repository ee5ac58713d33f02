# Having gompd run on each node of a Slurm job, and ending a step.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import base64
import contextlib
import json
import os
import selectors
import signal
import subprocess
import time
import zlib
from collections import namedtuple
from collections.abc import Iterator

import gompd
from gompd import CannotLook, launch, report

# The RECORDS of a NODE, or else its ERROR.
Answer = namedtuple("Answer", "node records error")

# One node that is down fails its whole step, so that step is tried again in parts.
_MAX_STEPS = 32
_COMMAND_SECONDS, _GREETING_SECONDS, _END_SECONDS = 30, 20, 3
# srun keeps a line together only up to 1,024 bytes.
_CHUNK, _MARK, _GREETING, _END = 800, "gompd:", "!", "."
# Inside a job, the others would describe that one's step.
_KEPT = "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT"
_DROPPED = "SLURM_", "SRUN_", "SQUEUE_", "SCANCEL_", "SCONTROL_"
_INTERRUPTIONS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
_STEP_OPTIONS = (
    *("--overlap", "--whole", "--mem=0", "--gres=none", "--ntasks-per-node=1"),
    *("--mpi=none", "--cpu-bind=none", "--kill-on-bad-exit=0", "--wait=0"),
    *(
        "--job-name=gompd",
        "--chdir=/",
        "--input=none",
        "--export=ALL",
        "--disable-status",
    ),
)


def _start(*command: str) -> subprocess.Popen[bytes]:
    environment = {
        name: value
        for name, value in launch.original_environment().items()
        if os.fsdecode(name) in _KEPT or not os.fsdecode(name).startswith(_DROPPED)
    }
    try:
        return subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, []),
            start_new_session=True,
        )
    except OSError as error:
        raise CannotLook(
            f"cannot run {command[0]}: {error.strerror}; put it on the PATH."
        ) from None


def _ask(*command: str) -> list[str]:
    with _start(*command) as process:
        try:
            output = process.communicate(timeout=_COMMAND_SECONDS)[0]
        except subprocess.TimeoutExpired:
            raise CannotLook(f"{command[0]} gave no answer; try again.") from None
        finally:
            process.kill()
    lines = os.fsdecode(output).splitlines()
    if process.returncode:
        raise CannotLook(f'{command[0]} says "{"".join(lines[-1:])}".')
    return lines


def end_step(step: str) -> None:
    # Without --ctld, scancel has each node terminate the step.  If that reaches one
    # where the step is just ending, Slurm 22.05 may drain the node.
    _ask("scancel", "--ctld", "--signal=KILL", step)


def _parts(job: str) -> list[tuple[str, list[str]]]:
    """Return the id and the nodes of each part of JOB that runs."""
    cure = '"squeue --me" lists your jobs.'
    try:
        lines = _ask("squeue", "--noheader", f"--jobs={job}", "--format=%A|%T|%N")
    except CannotLook as error:
        if "Invalid job id" not in str(error):
            raise
        lines = []
    rows = [line.split("|") for line in lines if line.count("|") == 2]
    if not any(state == "RUNNING" for _, state, _ in rows):
        state = f"is {rows[0][1].lower()}" if rows else "is not running"
        raise CannotLook(f"Slurm's job {job} {state}; {cure}")
    return [
        (part, _ask("scontrol", "show", "hostnames", nodes))
        for part, state, nodes in rows
        if state == "RUNNING"
    ]


def this_node() -> str:
    return os.environ.get("SLURMD_NODENAME", "")


def _send(text: str) -> None:
    os.write(1, f"{_MARK} {this_node()} {text}\n".encode())


def greet() -> None:
    """On a node, say that gompd has started."""
    _send(_GREETING)


def reply(records: list[report.Record]) -> None:
    text = base64.b64encode(zlib.compress(json.dumps(records).encode())).decode()
    for start in range(0, len(text), _CHUNK):
        _send(text[start : start + _CHUNK])
    _send(_END)


class _Step:
    """gompd with ARGUMENTS, on the NODES of JOB."""

    def __init__(self, job: str, nodes: list[str], arguments: list[str]) -> None:
        self.job, self.silent = job, dict.fromkeys(nodes)
        self.is_divisible = len(nodes) > 1
        self.complaint = ""
        self._chunks: dict[str, list[str]] = {}
        self._rest = b""
        self._due = time.monotonic() + _GREETING_SECONDS
        self.process = _start(
            *("srun", f"--jobid={job}", *_STEP_OPTIONS),
            *(f"--{what}={len(nodes)}" for what in ("nodes", "ntasks")),
            f"--nodelist={','.join(nodes)}",
            *(gompd.typed[0], *arguments, "--slurm", job, "--this-node"),
        )

    def is_late(self) -> bool:
        is_hopeless = not any(node in self._chunks for node in self.silent)
        return is_hopeless and time.monotonic() > self._due

    def take(self, output: bytes) -> Iterator[Answer]:
        *lines, self._rest = (self._rest + output).split(b"\n")
        for line in map(os.fsdecode, lines):
            mark, node, text = (*line.split(" ", 2), "", "")[:3]
            if mark != _MARK or node not in self.silent:
                self.complaint = self.complaint or line.strip()
            elif text == _END:
                packed = base64.b64decode("".join(self._chunks.pop(node, ())))
                with contextlib.suppress(zlib.error):
                    yield Answer(node, json.loads(zlib.decompress(packed)), "")
                    del self.silent[node]
            else:
                self._chunks.setdefault(node, []).append(text.strip(_GREETING))


def _end(steps: list[_Step]) -> None:
    for step in steps:
        step.process.terminate()
    deadline = time.monotonic() + _END_SECONDS
    for step in steps:
        with step.process, contextlib.suppress(subprocess.TimeoutExpired):
            try:
                step.process.wait(max(0, deadline - time.monotonic()))
            finally:
                step.process.kill()


def _listen(steps: list[_Step], deadline: float) -> Iterator[Answer]:
    with selectors.DefaultSelector() as selector:
        for step in steps:
            assert step.process.stdout is not None
            selector.register(step.process.stdout, selectors.EVENT_READ, step)
        while selector.get_map() and time.monotonic() < deadline:
            # If the caller has blocked Ctrl-C, that is for the nodes.
            if signal.sigtimedwait(_INTERRUPTIONS, 0):
                for step in steps:
                    step.process.send_signal(signal.SIGINT)
            for key, _ in selector.select(0.2):
                output = os.read(key.fd, 1 << 16)
                yield from key.data.take(output)
                if not output:
                    selector.unregister(key.fileobj)
            for key in [x for x in selector.get_map().values() if x.data.is_late()]:
                selector.unregister(key.fileobj)


def on_nodes(job: str, arguments: list[str], timeout: float) -> Iterator[Answer]:
    """Yield what each node of JOB answers to gompd's ARGUMENTS, within TIMEOUT."""
    deadline, pending = time.monotonic() + timeout, _parts(job)
    while pending:
        steps: list[_Step] = []
        batch, pending = pending[:_MAX_STEPS], pending[_MAX_STEPS:]
        try:
            for part, nodes in batch:
                count = min(len(nodes), _MAX_STEPS // len(batch))
                for first in range(count):
                    steps.append(_Step(part, nodes[first::count], arguments))
            yield from _listen(steps, deadline)
        finally:
            _end(steps)
        is_over = time.monotonic() >= deadline
        reason = "allow more time with --timeout" if is_over else "it may be down"
        for step in steps:
            if step.silent and step.is_divisible and not is_over:
                nodes = list(step.silent)
                pending += [(step.job, x) for x in (nodes[::2], nodes[1::2]) if x]
                continue
            why = f'srun says "{step.complaint}"' if step.complaint else reason
            yield from (Answer(x, [], f"did not answer; {why}.") for x in step.silent)

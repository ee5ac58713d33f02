# The rows of gompd.h's tables, as objects that point to each other.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

# Enumerators become the words below, which are also those of the JSON.
from gompd.target.native import NativeThread

WAITS = (
    "",
    "lock",
    "barrier",
    "region-end",
    "pool",
    "children",
    "taskgroup",
    "dependences",
    "event",
    "ordered",
    "doacross",
    "target",
)
GENERATORS = ("program", "parallel", "teams", "target")
LIMITS = ("", "max-active-levels", "thread-limit", "dynamic", "thread-limit-or-dynamic")
TASK_KINDS = ("initial", "implicit", "undeferred", "deferred", "target")
TASK_STATES = (
    "running",
    "suspended",
    "queued",
    "blocked",
    "detached",
    "offloaded",
    "off-stack",
)
SCHEDULES = ("runtime", "static", "dynamic", "guided", "auto")
LOCK_KINDS = ("lock", "nest-lock", "critical", "named-critical", "atomic")
LOCK_STATES = (
    "free",
    "held",
    "held-by-unknown",
    "held-by-ended",
    "held-in-parent",
    "invalid",
)
DEPEND_KINDS = ("out", "in", "inoutset")


def word(names: tuple[str, ...], value: int) -> str:
    """Name an enumerator, which a later library may have added."""
    return names[value] if 0 <= value < len(names) else "unknown"


class Node:
    """What can wait, or be waited for."""


class Thread(Node):
    # None for one that the runtime remembers and the process lacks.
    native: NativeThread | None
    lwp: int
    readable: bool
    is_openmp: bool
    is_worker: bool
    is_stuck: bool
    state: str
    wait: str
    lock: Lock | None
    task: Task | None
    region: Region | None
    thread_num: int | None
    place: int | None
    stack_size: int | None

    def __init__(self) -> None:
        self.holds: list[Lock] = []

    @property
    def number(self) -> int | None:
        """Return gdb's number for it."""
        return self.native.number if self.native else None

    @property
    def team(self) -> Region | None:
        """Return its region, unless that is just the program's."""
        is_serial = self.region is None or self.region.kind == "program"
        return None if is_serial else self.region


class Region:
    # Its number among the rows of its kind, over all runtimes.
    id: int
    readable: bool
    is_cancelled: bool
    lacks_tasks: bool
    kind: str
    enclosing: Region | None
    thread: Thread | None
    encountering_task: Task | None
    function: int
    level: int | None
    active_level: int | None
    size: int | None
    requested: int | None
    limited_by: str
    # The implicit task of each member, by thread number.
    members: list[Task]

    def __init__(self) -> None:
        self.barrier = Barrier(self)
        # In a stripped file, the function that started it; see stitch.name_regions.
        self.started_in = ""


class Loop:
    schedule: str
    chunk_size: int | None
    remaining: int | None


class Task(Node):
    id: int
    readable: bool
    is_final: bool
    is_orphaned: bool
    awaits_event: bool
    is_stuck: bool
    kind: str
    state: str
    region: Region | None
    thread: Thread | None
    thread_num: int | None
    generating_task: Task | None
    scheduling_task: Task | None
    function: int
    exit_frame: int
    enter_frame: int
    priority: int
    loop: Loop | None

    def __init__(self) -> None:
        # The kind and address of each item of its depend clauses.
        self.depends: list[tuple[str, int]] = []
        self.predecessors: list[Task] = []

    @property
    def is_explicit(self) -> bool:
        return self.kind not in ("initial", "implicit")

    @property
    def is_on_stack(self) -> bool:
        return self.thread is not None and self.state in ("running", "suspended")

    @property
    def construct(self) -> str:
        """Name the construct whose body it runs."""
        if self.is_explicit:
            return "target task" if self.kind == "target" else "task"
        return f"{self.region.kind} region" if self.region else "region"


class Lock(Node):
    id: int
    address: int
    kind: str
    state: str
    owner: Thread | None

    def __init__(self) -> None:
        self.waiters: list[Thread] = []


class Barrier(Node):
    def __init__(self, region: Region) -> None:
        self.region = region


class Event(Node):
    def __init__(self, task: Task) -> None:
        self.task = task


class Edge:
    """WAITER cannot go on until AWAITED has."""

    waiter: Node
    awaited: Node
    on_cycle: bool
    is_stuck: bool


class Finding:
    kind: str
    is_stuck: bool
    region: Region | None
    value: int
    limit: int
    causes: list[Node]
    waiters: list[Node]
    bystanders: list[Node]

# The rows of gompd.h's tables, as objects that point to each other.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

# Kinds and states are gompd.h's enumerators, in the words of the JSON.
from collections.abc import Callable, Sequence

from gompd.model.code import Crash, End, Module, NativeThread, Site

# The symbol of a named critical has its name after this.
CRITICAL_PREFIX = ".gomp_critical_user_"


class Construct:
    """What runs an outlined FUNCTION, or 0.  The host gives LOCATE."""

    function: int
    locate: Callable[[int], Site]
    __slots__ = "function", "locate"

    @property
    def origin(self) -> Site:
        """Return its directive."""
        return self.locate(self.function)


class Node:
    """What can wait, or be waited for."""

    __slots__ = ()


def _team(region: Region | None) -> Region | None:
    """Return REGION, unless that is just the program's."""
    return None if region is None or region.kind == "program" else region


class Thread(Node):
    # None for one that the runtime remembers and the process lacks.
    native: NativeThread | None
    lwp: int
    readable: bool
    is_openmp: bool
    is_worker: bool
    is_stuck: bool
    # It stays in its wait for as long as the host keeps others stopped.
    is_behind_kept: bool
    state: str
    wait: str
    lock: Lock | None
    task: Task | None
    region: Region | None
    thread_num: int | None
    place: int | None
    stack_size: int | None
    # The word that it sleeps on, or 0, and the thread whose end that stands for.
    futex: int
    joined: Thread | None
    # The fault or the abort whose handler it is in.
    handled_fault: Crash | None
    is_in_foreign_libc: bool

    def __init__(self) -> None:
        self.holds: list[Lock] = []

    @property
    def number(self) -> int | None:
        """Return the host's number for it."""
        return self.native.number if self.native else None

    @property
    def team(self) -> Region | None:
        return _team(self.region)


class Region(Construct):
    # Its number among the rows of its kind, over all runtimes.
    id: int
    readable: bool
    is_cancelled: bool
    # Its primary thread has jumped out of it.
    is_left: bool
    lacks_tasks: bool
    kind: str
    enclosing: Region | None
    thread: Thread | None
    encountering_task: Task | None
    level: int | None
    active_level: int | None
    size: int | None
    requested: int | None
    limited_by: str
    # The implicit task of each member, by thread number.
    members: list[Task]

    def __init__(self) -> None:
        self.barrier = Barrier(self)
        # Where its function is unknown or has no name, stitch.name_regions finds the
        # call that started it.  That need not be on the line of the directive.
        self.started_from: Site | None = None

    @property
    def identity(self) -> int:
        """Return an address that the regions of one directive share, or 0."""
        return self.function or (self.started_from.address if self.started_from else 0)


class Loop:
    schedule: str
    chunk_size: int | None
    remaining: int | None


class Task(Node, Construct):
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
    exit_frame: int
    enter_frame: int
    priority: int
    loop: Loop | None
    # The address of the variables that it has captured, or 0.
    data: int
    # The kind and address of each item of its depend clauses.
    depends: list[tuple[str, int]]
    predecessors: list[Task]
    # There may be millions, and a dictionary for each would take four times the room.
    __slots__ = tuple(__annotations__)

    def __init__(self) -> None:
        self.depends, self.predecessors = [], []

    @property
    def is_explicit(self) -> bool:
        return self.kind not in ("initial", "implicit")

    @property
    def team(self) -> Region | None:
        return _team(self.region)

    @property
    def is_left(self) -> bool:
        """Tell whether its thread has jumped out of it, so that it has no frames."""
        region = self.region
        return region is not None and region.is_left and self is region.members[0]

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
    # It is not OpenMP's.
    is_outer: bool
    needs_stacks: bool
    is_inferred: bool
    # That of a Fortran unit, or a stream's descriptor.
    number: int

    def __init__(self) -> None:
        self.waiters: list[Thread] = []

    @property
    def has_address(self) -> bool:
        return self.kind != "gil" and self.state != "refused"


class Barrier(Node):
    def __init__(self, region: Region) -> None:
        self.region = region


class Event(Node):
    def __init__(self, task: Task) -> None:
        self.task = task


class Device:
    number: int
    id: int
    readable: bool
    kind: str
    state: str
    shares_memory: bool
    is_busy: bool
    lacks_mappings: bool


class Target(Construct):
    """A target construct that is under way."""

    readable: bool
    state: str
    fallback: str
    device: Device | None
    thread: Thread | None
    task: Task | None
    region: Region | None


class Mapping:
    device: Device
    host_address: int
    device_address: int
    size: int
    is_declared: bool
    # None stands for infinite.
    references: int | None


class Edge:
    """WAITER cannot go on until AWAITED has."""

    waiter: Node
    awaited: Node
    on_cycle: bool
    is_stuck: bool
    __slots__ = tuple(__annotations__)


class Finding:
    kind: str
    is_stuck: bool
    region: Region | None
    value: int
    limit: int
    # For a finding about how the program was started.
    reason, variable = "", -1
    # For a finding about offloading.
    target: Target | None
    causes: list[Node]
    waiters: list[Node]
    bystanders: list[Node]


class Tables:
    """The rows of one runtime.  THREADS begin with the host's, in its order."""

    # The runtime's module, if it is an unpatched libgomp.
    unpatched: Module | None = None
    threads: Sequence[Thread] = ()
    regions: Sequence[Region] = ()
    tasks: Sequence[Task] = ()
    locks: Sequence[Lock] = ()
    devices: Sequence[Device] = ()
    targets: Sequence[Target] = ()
    edges: Sequence[Edge] = ()
    findings: Sequence[Finding] = ()
    ends: Sequence[End] = ()

    def mappings(self) -> tuple[list[Mapping], Sequence[Device]]:
        """Return the mappings, and the devices as they were found in reading those."""
        return [], self.devices

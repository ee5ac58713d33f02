# The words for each kind of finding: the cause in one line, the details, the cure.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Sequence

from gompd import words
from gompd.target import runtimes
from gompd.target.model import Finding, Lock, Region, Thread
from gompd.views import backtrace, cast, devices, phrases
from gompd.views.phrases import Narrator, who
from gompd.words import agree, counted

Account = namedtuple("Account", "message details cure")

_CRASH_FRAMES = 24
_SIGNAL_MEANINGS = {
    "SIGSEGV": "invalid memory access",
    "SIGBUS": "bus error",
    "SIGFPE": "arithmetic error",
    "SIGILL": "illegal instruction",
    "SIGABRT": "abort",
    "SIGSYS": "forbidden system call",
}
# Below this, an address is a null pointer with an offset.
_NULL_PAGE = 4096


def _details(narrator: Narrator, finding: Finding) -> list[str]:
    """Return the causes, the waiters, the bystanders and the regions."""
    nodes = [*finding.causes, *finding.waiters]
    threads = list(dict.fromkeys(cast.threads_in(nodes)))
    return [
        *cast.task_rows(narrator, cast.tasks_in(nodes)),
        *cast.thread_rows(narrator, threads),
        *cast.bystander_row(narrator, cast.threads_in(finding.bystanders)),
        *cast.region_rows([finding.region, *(thread.region for thread in threads)]),
    ]


def _locks(finding: Finding) -> list[Lock]:
    return [node for node in finding.causes if isinstance(node, Lock)]


def _in(narrator: Narrator, threads: Sequence[Thread]) -> str:
    """Return " in smooth at heat.c:10", if all THREADS are there."""
    places = {narrator.where(thread) for thread in threads}
    return f" in {places.pop()}" if len(places) == 1 and "" not in places else ""


def _self_deadlock_cure(lock: Lock, name: str) -> str:
    if lock.kind == "lock":
        return (
            f"unset {name} before setting it again, on every path, "
            "or make it an omp_nest_lock_t."
        )
    if lock.kind == "nest-lock":
        return (
            f"a nest lock belongs to one task, not to its thread, so unset {name} "
            "before starting a region or a task that sets it."
        )
    return (
        "a critical cannot be entered again from inside; "
        "give the inner one a name of its own, or remove it."
    )


def _wait_with_lock(narrator: Narrator, finding: Finding, holder: Thread) -> Account:
    """Tell of a cycle through HOLDER, which waits for something else than a lock."""
    held = next((x for x in holder.holds if x in finding.causes), holder.holds[0])
    name = narrator.names.of_lock(held)
    message = (
        f"Deadlock: {who([holder])} holds {name} while it waits "
        f"{narrator.awaited(holder)}, and what it waits for needs {name}."
    )
    cure = f"release {name} before that wait, or wait before taking it."
    return Account(message, _details(narrator, finding), cure)


def _lock_cycle(narrator: Narrator, finding: Finding) -> Account:
    threads, locks = cast.threads_in(finding.causes), _locks(finding)
    for thread in threads:
        if thread.holds and thread.lock is None:
            return _wait_with_lock(narrator, finding, thread)
    locks.sort(key=lambda lock: (lock.owner and lock.owner.number) or 0)
    shown = [narrator.names.of_lock(lock) for lock in locks[:4]]
    names = words.series(shown + [""] * (len(locks) - len(shown)))
    if len(threads) == 1 and len(locks) == 1:
        message = f"Deadlock: {who(threads)} waits for {names}, which it holds itself."
        cure = _self_deadlock_cure(locks[0], names)
        if threads[0].task is not None and threads[0].task.is_explicit:
            cure += " A thread that waits for tasks runs them itself, lock in hand."
    else:
        message = f"Deadlock: {len(threads)} threads wait for each other, over {names}."
        cure = "take these locks in the same order everywhere."
    return Account(message, _details(narrator, finding), cure)


def _abandoned_lock(narrator: Narrator, finding: Finding) -> Account:
    lock = _locks(finding)[0]
    name, owner = narrator.names.of_lock(lock), lock.owner
    cure = (
        f"unset {name} on every path after setting it; "
        "look for an early return, a goto or an exception."
        if lock.kind in ("lock", "nest-lock")
        else f"leave {name} only by its end, not by an exception, longjmp or pthread_exit."
    )
    if lock.state == "invalid":
        waiting = cast.threads_in(finding.waiters)
        message = (
            f"Waiting: {who(waiting)} {agree(len(waiting), '[waits|wait]')} for {name}, "
            "which was never initialised or has been overwritten."
        )
        cure = (
            f"call omp_init_lock on {name} before its first use, and neither copy "
            "nor free a lock that is in use; valgrind finds stray writes."
        )
        return Account(message, _details(narrator, finding), cure)
    if owner is None or owner.native is None:
        holder = "a thread that has ended"
    elif owner.wait == "region-end":
        holder = f"{who([owner])}, which has reached the end of the region"
    elif owner.state == "idle":
        holder = f"{who([owner])}, which took it in an earlier region and is now idle"
    elif owner.wait == "barrier":
        holder = (
            f"{who([owner])}, which waits at a barrier that the others cannot reach"
        )
        cure = (
            f"release {name} before the barrier{_in(narrator, [owner])}, on every path."
        )
    else:
        holder = f"{who([owner])}, which {agree(1, narrator.activity(owner))}"
    message = f"Deadlock: {name} is never released. It is held by {holder}."
    return Account(message, _details(narrator, finding), cure)


def _barrier_mismatch(narrator: Narrator, finding: Finding) -> Account:
    absent, waiting = cast.threads_in(finding.causes), cast.threads_in(finding.waiters)
    in_task = [t for t in absent if t.task is not None and t.task.is_explicit]
    cure = (
        "every thread of a team must meet the same barriers and worksharing "
        "constructs (for, sections, single). Move this one out of code that only "
        "some threads run, such as an if, a single or the body of a parallel loop, "
        "or give it a parallel region of its own."
    )
    if in_task:
        message = (
            f"Deadlock: {who(in_task)} met a barrier inside a task{_in(narrator, in_task)}, "
            "and a barrier waits for all tasks to end."
        )
        cure = (
            "a task must not meet a barrier or a worksharing construct (for, sections, "
            "single); use taskloop or taskwait there."
        )
    else:
        subject = who(waiting) if waiting else "The team"
        waits = agree(len(waiting) or 1, "[waits|wait] at a barrier")
        gone = (
            f"{who(absent)} {agree(len(absent), '[is|are]')} at the end of the region"
            if absent
            else f"{counted(finding.value, 'thread')} of the team "
            + agree(finding.value, "[has|have] exited")
        )
        message = (
            f"Deadlock: {subject} {waits}{_in(narrator, waiting)}, "
            f"but {gone} and will never come."
        )
        if not absent:
            cure = (
                "do not call pthread_exit or pthread_cancel inside a parallel region."
            )
    return Account(message, _details(narrator, finding), cure)


def _unfulfilled_event(narrator: Narrator, finding: Finding) -> Account:
    tasks, able = cast.tasks_in(finding.causes), cast.threads_in(finding.causes)
    kinds = list(words.grouped(tasks, lambda task: task.function).values())
    subject = words.series([f"the {phrases.task(kind[0])}" for kind in kinds], 2)
    if finding.is_stuck:
        message = f"Deadlock: no thread is left to fulfil the event of {subject}."
        cure = (
            "call omp_fulfill_event on every path, from the task itself, or from "
            "a task or thread that does not wait for it."
        )
    else:
        message = (
            f"Waiting: the event of {subject}, is not fulfilled yet; "
            f"only {who(able) if able else 'another thread'} could still do that."
        )
        cure = "if this lasts, check that omp_fulfill_event is reached there."
    return Account(message, _details(narrator, finding), cure)


def _ordered_stall(narrator: Narrator, finding: Finding) -> Account:
    owing, waiting = cast.threads_in(finding.causes), cast.threads_in(finding.waiters)
    is_doacross = any(thread.wait == "doacross" for thread in (*waiting, *owing))
    what = "an iteration that" if is_doacross else "a turn at ordered that"
    debtor = who(owing) if owing else "nobody"
    verb = "post" if is_doacross else "pass on"
    if not owing:
        tail = f"nobody will {verb}"
    elif finding.is_stuck:
        tail = f"{debtor} will never {verb}"
    else:
        tail = f"{debtor} {agree(len(owing), '[has|have]')} yet to {verb}"
    waiting = waiting or owing
    message = (
        f"{'Deadlock' if finding.is_stuck else 'Waiting'}: {who(waiting)} "
        f"{agree(len(waiting), '[waits|wait]')} for {what} {tail}."
    )
    cure = (
        'every iteration must reach "ordered depend(source)"; look for a continue '
        "or an if that skips it, and for a sink that names a later iteration."
        if is_doacross
        else "iterations pass ordered strictly in turn, so every thread of the team "
        "must enter the loop, and none may wait there for a later iteration."
    )
    return Account(message, _details(narrator, finding), cure)


def _forked_child(narrator: Narrator, finding: Finding) -> Account:
    missing = counted(finding.value, "thread")
    cure = (
        "call omp_pause_resource_all (omp_pause_hard) before fork, outside any "
        "parallel region, or exec in the child. With Python's multiprocessing, "
        'use the start method "spawn" or "forkserver".'
    )
    if _locks(finding):
        name = narrator.names.of_lock(_locks(finding)[0])
        message = (
            f"Deadlock: this process is the child of a fork, and {name} is held "
            "by a thread that stayed in the parent."
        )
        cure = f"fork only while no other thread holds {name}, or exec in the child."
    elif finding.is_stuck:
        message = (
            "Deadlock: this process is the child of a fork, and waits for a thread pool "
            f"from before the fork, whose {missing} stayed in the parent."
        )
    else:
        message = (
            f"Warning: this process is the child of a fork, and the {missing} of its "
            "pool stayed in the parent; its next parallel region will hang."
        )
    return Account(message, _details(narrator, finding), cure)


def _straggler(narrator: Narrator, finding: Finding) -> Account:
    late = cast.threads_in(finding.causes)
    waiting = cast.threads_in([*finding.waiters, *finding.bystanders])
    activities = {narrator.activity(thread) for thread in late}
    if len(activities) == 1:
        activity, place = agree(len(late), activities.pop()), _in(narrator, late)
        if place and narrator.position(late[0]).call and not late[0].wait:
            place = f", called from{place.removeprefix(' in')}"
        doing = activity + place
    else:
        doing = "are in their own code"
    held = [narrator.names.of_lock(lock) for t in late[:3] for lock in t.holds]
    holding = (
        f"{agree(len(late), '[holds|hold]')} {words.series(held)} and " if held else ""
    )
    message = (
        f"Waiting: {counted(len(waiting), 'thread')} {agree(len(waiting), '[waits|wait]')} "
        f"for {who(late)}, which {holding}{doing}."
    )
    if any(narrator.position(thread).wants_gil for thread in late):
        cure = (
            "if the thread that started the region holds the GIL, this is a deadlock. "
            "Release it around the region: Py_BEGIN_ALLOW_THREADS, Cython's \"with "
            "nogil\", pybind11's gil_scoped_release, or ctypes.CDLL in place of PyDLL."
        )
    else:
        cure = agree(
            len(late),
            "OpenMP cannot tell whether [that thread is|those threads are] slow or "
            "blocked. Look again; if nothing has moved, the fault is in what "
            "[it is|they are] doing, not in the waiting threads.",
        )
    return Account(message, _details(narrator, finding), cure)


def _crash_details(narrator: Narrator, thread: Thread) -> list[str]:
    entries = backtrace.entries(narrator.process, thread)
    return [f"  {line}" for line in backtrace.lines(entries, _CRASH_FRAMES)]


def _crash(narrator: Narrator, finding: Finding) -> Account:
    thread = cast.threads_in(finding.causes)[0]
    crash = thread.native.crash if thread.native else None
    name = crash.name if crash else f"signal {finding.value}"
    address = crash.address if crash else None
    meaning = _SIGNAL_MEANINGS.get(name, "fatal signal")
    if address is not None:
        meaning = f"{'null pointer' if address < _NULL_PAGE else meaning}, address {address:#x}"
    message = f"Crash: {who([thread])} got {name} ({meaning}){_in(narrator, [thread])}."
    cure = (
        'open the program in "gompd gdb"; "omp up" then moves along this stack, '
        'and "print" shows the variables of each frame.'
    )
    return Account(message, _crash_details(narrator, thread), cure)


def _stack_overflow(narrator: Narrator, finding: Finding) -> Account:
    thread = cast.threads_in(finding.causes)[0]
    crash = thread.native.crash if thread.native else None
    size = f" of {words.byte_size(finding.limit)}" if finding.limit > 0 else ""
    fault = (
        f"; the fault at {crash.address:#x} lies past its end"
        if crash and crash.address
        else ""
    )
    message = (
        f"Stack overflow: {who([thread])} ran out of its stack{size}"
        f"{_in(narrator, [thread])}{fault}."
    )
    if thread.is_worker:
        larger = max(8, 8 * finding.limit >> 20)
        setting = f"raise OMP_STACKSIZE, which sizes a worker's stack (try OMP_STACKSIZE={larger}M)"
    elif thread.native is not None and thread.native.lwp == thread.native.pid:
        setting = 'raise "ulimit -s" (OMP_STACKSIZE does not apply to the main thread)'
    else:
        setting = (
            "give this thread a larger stack where the program creates it "
            "(OMP_STACKSIZE applies only to workers)"
        )
    cure = f"{setting}, move large local arrays to the heap, or bound the recursion."
    return Account(message, _crash_details(narrator, thread), cure)


_LIMITS = {
    "max-active-levels": (
        "max-active-levels-var allows no more nesting",
        "set OMP_MAX_ACTIVE_LEVELS={level}, or call omp_set_max_active_levels ({level})",
    ),
    "thread-limit": ("thread-limit-var allows no more", "raise OMP_THREAD_LIMIT"),
    "dynamic": ("dyn-var lets the runtime give fewer", "set OMP_DYNAMIC=false"),
    "thread-limit-or-dynamic": (
        "of thread-limit-var or dyn-var",
        "raise OMP_THREAD_LIMIT and set OMP_DYNAMIC=false",
    ),
}


def short_team_reason(region: Region) -> str:
    return _LIMITS.get(region.limited_by, ("", ""))[0]


def _short_team(narrator: Narrator, finding: Finding) -> Account:
    region = finding.region
    assert region is not None
    reason, setting = _LIMITS.get(region.limited_by, ("", "find what limits it"))
    message = (
        f"Warning: the {phrases.region(region)}, asked for "
        f"{counted(region.requested or 0, 'thread')} and got {region.size}"
        + (f", because {reason}." if reason else ".")
    )
    teams = [
        other
        for other in narrator.process.regions
        if (other.function, other.size) == (region.function, region.size)
    ]
    threads = [t for t in narrator.process.threads if t.region in teams]
    details = cast.thread_rows(narrator, threads) + cast.region_rows([region])
    cure = (
        f"{setting.format(level=(region.active_level or 0) + 1)}. Code that counts on "
        "the size that it asked for can wait for ever; use omp_get_num_threads ()."
    )
    return Account(message, details, cure)


def _oversubscribed(narrator: Narrator, finding: Finding) -> Account:
    message = (
        f"Warning: {finding.value} threads are in teams, and the process has "
        f"only {counted(finding.limit, 'CPU')}, which makes it slow."
    )
    teams = [r for r in narrator.process.regions if (r.size or 0) > 1]
    groups = list(words.grouped(teams, lambda r: (r.function, r.size)).values())
    details = [
        f"  {counted(len(group), 'team')} of {group[0].size} in the {phrases.region(group[0])}"
        for group in groups[: cast.MAX_ROWS]
    ]
    outermost = [region for region in teams if region.active_level == 1]
    if len(outermost) > 1:
        share = max(1, finding.limit // len(outermost))
        cure = (
            f"each of the program's own threads has a pool of its own, and "
            f"{len(outermost)} are at work; divide the CPUs among them "
            f"(OMP_NUM_THREADS={share})."
        )
    elif len(teams) > 1:
        cure = (
            "nested teams multiply; make them smaller, or set OMP_MAX_ACTIVE_LEVELS=1."
        )
    else:
        cure = (
            f"ask for fewer threads (OMP_NUM_THREADS={finding.limit}), or give the "
            "process more CPUs; mpirun and srun may have bound it to a few."
        )
    return Account(message, details, cure)


def _two_runtimes(_narrator: Narrator, finding: Finding) -> Account:
    loaded = runtimes.loaded()
    message = (
        f"Warning: {finding.value} OpenMP runtimes are loaded, "
        f"{words.series([module.name for module in loaded])}; each has its own "
        "threads, criticals and settings, and knows nothing of another's teams."
    )
    details = [
        f"  {module.path}"
        + ("" if runtimes.is_ours(module) else " (its threads cannot be examined)")
        for module in loaded
    ]
    cure = (
        "link everything to one libgomp.so.1. Python wheels bring private copies; "
        "take those packages from one distribution, or build them from source."
    )
    return Account(message, details, cure)


def _offload(narrator: Narrator, finding: Finding) -> Account:
    tell = devices.device_wait if finding.causes else devices.host_fallback
    message, cure = tell(narrator, finding)
    return Account(message, _details(narrator, finding) if finding.causes else [], cure)


def _unknown(narrator: Narrator, finding: Finding) -> Account:
    verdict = "Deadlock" if finding.is_stuck else "Warning"
    return Account(f"{verdict}: {finding.kind}.", _details(narrator, finding), "")


_ACCOUNTS: dict[str, Callable[[Narrator, Finding], Account]] = {
    "crash": _crash,
    "stack-overflow": _stack_overflow,
    "lock-cycle": _lock_cycle,
    "abandoned-lock": _abandoned_lock,
    "barrier-mismatch": _barrier_mismatch,
    "unfulfilled-event": _unfulfilled_event,
    "ordered-stall": _ordered_stall,
    "forked-child": _forked_child,
    "straggler": _straggler,
    "short-team": _short_team,
    "oversubscribed": _oversubscribed,
    "two-runtimes": _two_runtimes,
    "device-wait": _offload,
    "host-fallback": _offload,
}


def account(narrator: Narrator, finding: Finding) -> Account:
    return _ACCOUNTS.get(finding.kind, _unknown)(narrator, finding)

# --kill-if-stuck ends the jobs that would never end, and no others.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import signal
from concurrent.futures import ThreadPoolExecutor

from as_user import build, check, shows
from watched import HERE, kinds, outcome

FATES = build(str(HERE / "fates.c"), "-O0")
KILL = ["--kill-if-stuck"]
BRIEF = [*KILL, "--grace", "3"]
RULE = "only the owner unsets a lock"
AT_ONCE, AFTER_GRACE = r"is stuck; see", r"is stuck and nothing has changed for 3 s"

# The command, the options, and the reason for the kill, if there is to be one.
RUNS = {
    "a lock as a signal": ([build("unharmed/lock-as-signal.c", "-O2")], KILL, None),
    "a parked helper": ([build("unharmed/parked-helper.c", "-O2")], KILL, None),
    "an alarm": ([FATES, "alarm_releases"], KILL, None),
    "a POSIX timer": ([FATES, "timer_releases"], KILL, None),
    "a parent that goes on": ([FATES, "parent_gives_up"], KILL, None),
    "the main thread polls": ([FATES, "main_polls"], BRIEF, None),
    "a teammate computes": ([FATES, "teammate_computes"], BRIEF, None),
    "one wait after another": ([FATES, "many_handovers"], BRIEF, None),
    "a thread that only wakes": ([FATES, "heartbeat_thread"], BRIEF, AFTER_GRACE),
    "a timer that only ticks": ([FATES, "heartbeat_timer"], BRIEF, AFTER_GRACE),
    "a second deadlock": ([FATES, "helper_then_main"], KILL, AT_ONCE),
    "no main thread": ([FATES, "main_leaves"], KILL, AT_ONCE),
    "a pipeline": (
        ["sh", "-c", f"{build('lock-cycle.c', '-O2')} | cat"],
        KILL,
        AT_ONCE,
    ),
}

with ThreadPoolExecutor(5) as pool:
    ends = pool.map(
        lambda run: outcome(*run[0], options=run[1], settles=True), RUNS.values()
    )
    ENDS = dict(zip(RUNS, ends))

for name, (_, _, reason) in RUNS.items():
    ended = ENDS[name]
    if reason is None:
        check(
            f"{name}: is left to end",
            (ended.returncode, ended.err) == (0, ""),
            ended.told,
        )
    else:
        check(f"{name}: is killed", ended.returncode == -signal.SIGKILL, ended.told)
        shows(f"{name}: is told why", ended.err, reason)
    if name != "one wait after another":
        found = [kinds(report)[:1] for report in ended.reports]
        check(f"{name}: has its report", found == [["lock-cycle"]], ended.told)

for name, able in ("a lock as a signal", r"\(OpenMP 1/2\)"), ("a parked helper", "1"):
    shows(
        f"{name}: the proof's rule", ENDS[name].text, f"{RULE}; Thread .*{able} could"
    )
shows(
    "no word of it where none can run",
    ENDS["a pipeline"].text,
    "^Deadlock",
    never=[RULE],
)
second = ENDS["a second deadlock"].reports[0]
check("the second deadlock is reported", len(second["findings"]) == 2, second)
shows("a wait that has ended", ENDS["an alarm"].text, "^Note: these waits have ended")

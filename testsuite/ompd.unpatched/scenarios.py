# Explain scenarios that were started without gompd, live and from a core.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
#
# Usage: scenarios.py [SOURCE PROGRAM]...

import json
import sys

from as_user import at, check, gcore, gompd, running, settle, shows

# The finding, and what its text must name.  A pair stands for a line of the source.
EXPECTED = {
    "lock-cycle.c": ("all-asleep", "checking_lock", "savings_lock", ("(to)", "")),
    "critical-reentry.f90": (
        "all-asleep",
        r"critical \(logging\)",
        ("critical (logging)", "subroutine record"),
        ("critical (logging)", "program solver"),
    ),
    "abandoned-lock.c": ("all-asleep", "table_lock", ("omp_set_lock", "")),
    "barrier-mismatch.c": ("barrier-mismatch", "smooth", ("+= 1", "")),
    "unfulfilled-event.c": ("unfulfilled-event", "exchange_halo", ("omp taskwait", "")),
    "forked-child.c": ("forked-child", "omp_pause_resource_all", ("omp parallel", "")),
    "straggler.c": ("straggler", "read_input", ("read (", "")),
}


def explain(source, name, *target):
    kind, *named = EXPECTED[source]
    result = gompd("why", "--json", *target)
    findings = json.loads(result.stdout)["findings"]
    is_stuck = kind != "straggler"
    check(
        f"{source}, {name}: {kind}",
        [(f["kind"], f["stuck"]) for f in findings[:1]] == [(kind, is_stuck)]
        and result.returncode == is_stuck,
        result.stdout,
    )
    patterns = [each if isinstance(each, str) else at(source, *each) for each in named]
    shows(f"{source}, {name}: its lines and names", json.dumps(findings[:1]), *patterns)


for source, program in zip(sys.argv[1::2], sys.argv[2::2]):
    with running(program) as process:
        pid = int(process.stdout.readline()) if "forked" in source else process.pid
        settle(pid)
        explain(source, "live", str(pid))
        core = gcore(pid, "core")
    explain(source, "from a core", program, core)
    core.unlink()

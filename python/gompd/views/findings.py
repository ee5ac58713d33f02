# Which words go with which kind of finding.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

from collections.abc import Callable

from gompd.target.model import Finding
from gompd.views import crashes, devices, hangs, hazards
from gompd.views.cast import Account, details
from gompd.views.phrases import Narrator


def _offload(narrator: Narrator, finding: Finding) -> Account:
    tell = devices.device_wait if finding.causes else devices.host_fallback
    message, cure = tell(narrator, finding)
    return Account(message, details(narrator, finding) if finding.causes else [], cure)


def _unknown(narrator: Narrator, finding: Finding) -> Account:
    verdict = "Deadlock" if finding.is_stuck else "Warning"
    return Account(f"{verdict}: {finding.kind}.", details(narrator, finding), "")


_ACCOUNTS: dict[str, Callable[[Narrator, Finding], Account]] = {
    "crash": crashes.crash,
    "stack-overflow": crashes.stack_overflow,
    "lock-cycle": hangs.lock_cycle,
    "abandoned-lock": hangs.abandoned_lock,
    "barrier-mismatch": hangs.barrier_mismatch,
    "unfulfilled-event": hangs.unfulfilled_event,
    "ordered-stall": hangs.ordered_stall,
    "forked-child": hangs.forked_child,
    "straggler": hangs.straggler,
    "short-team": hazards.short_team,
    "oversubscribed": hazards.oversubscribed,
    "two-runtimes": hazards.two_runtimes,
    "device-wait": _offload,
    "host-fallback": _offload,
}


def account(narrator: Narrator, finding: Finding) -> Account:
    return _ACCOUNTS.get(finding.kind, _unknown)(narrator, finding)

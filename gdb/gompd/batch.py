# The half of "gompd why" that runs inside gdb.  cli/look.py is the other.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import _signal
import json
import os

import gdb
import gompd
from gompd import CannotLook, report
from gompd.target import debugger, process
from gompd.views import why


def _refusal(pid: int, error: gdb.error) -> CannotLook:
    reason = str(error).strip().rpartition("\n")[2].rstrip(".")
    if "not permitted" not in reason and "denied" not in reason:
        cure = "check that it is still running"
    elif os.geteuid() not in (0, os.stat(f"/proc/{pid}").st_uid):
        cure = "it is another user's, so run gompd as that user or as root"
    else:
        cure = (
            'run gompd as root, or allow it with "sysctl kernel.yama.ptrace_scope=0" '
            "or, in a container, the capability SYS_PTRACE"
        )
    return CannotLook(f"cannot attach to process {pid} ({reason}); {cure}.")


def _attach(pid: int) -> None:
    """cli/child.py has blocked SIGTERM until this is over."""
    try:
        if _signal.SIGTERM in _signal.sigpending():
            raise CannotLook("interrupted.")
        debugger.run(f"attach {pid}")
    except gdb.error as error:
        raise _refusal(pid, error) from None
    finally:
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGTERM])


def _look(pid: int | None, full: bool) -> report.Record:
    if pid is not None:
        _attach(pid)
    elif not gdb.selected_inferior().threads():
        raise CannotLook(
            "gdb cannot read this core file; "
            "for one from another kind of machine, set GDB=gdb-multiarch."
        )
    with process.examine(process.FINDINGS) as seen:
        return why.make_report(seen, full)


def answer(runtime_dir: str, descriptor: int, pid: int | None, full: bool) -> None:
    """Write to DESCRIPTOR the report on process PID, or on gdb's core file.

    On every other way out, gdb detaches by itself.
    """
    gompd.runtime_dir = runtime_dir
    try:
        result = _look(pid, full)
    except CannotLook as error:
        result = {"error": str(error)}
    except (gdb.error, OSError) as error:
        result = {"error": f"gdb could not read the program: {error}"}
    except Exception as error:
        result = {"error": f'internal error, {error!r}; "gompd gdb" may still help.'}
    with open(descriptor, "w") as file:
        file.write(json.dumps(result))
    if "error" not in result:
        debugger.run("detach")
        # Tidying up would take gdb a tenth as long as all the rest.
        os._exit(0)

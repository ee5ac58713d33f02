# In plain gdb: as much of cuda-gdb as we use, for the emulated GPU.  The focus is
# on the device while the selected thread is one of its warps.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from types import SimpleNamespace

import gdb


def _warp():
    try:
        warp = gdb.parse_and_eval("gpu_self")
        return warp if int(warp["grid"]) else None
    except gdb.error:
        return None


def _read(address, size):
    try:
        return bytes(gdb.selected_inferior().read_memory(address, size))
    except gdb.MemoryError as error:
        raise RuntimeError(str(error)) from None


def get_focus_physical():
    if _warp() is None:
        return None
    return SimpleNamespace(device_id=0, sm_id=0, warp_id=gdb.selected_thread().num)


def set_focus_physical(focus):
    gdb.execute(f"thread {focus.warp_id}", to_string=True)


def get_focus_logical():
    grid, block, row = (int(_warp()[name]) for name in ("grid", "block", "index"))
    return SimpleNamespace(
        grid_id=grid,
        block_idx=SimpleNamespace(x=block),
        thread_idx=SimpleNamespace(y=row),
    )


def warp(_device, _sm, _number):
    shared = int(_warp()["shared"])
    return SimpleNamespace(read_shared_memory=lambda at, size: _read(shared + at, size))


class Contexts(gdb.Command):
    def invoke(self, _argument, _from_tty):
        context = int(gdb.parse_and_eval("mock_contexts[0]"))
        gdb.write("             Context Dev    State\n")
        gdb.write(
            f"  {context + 64:#018x}   1 inactive\n* {context:#018x}   0   active\n"
        )


Contexts("info cuda", gdb.COMMAND_STATUS)
gdb.cuda = SimpleNamespace(
    get_focus_physical=get_focus_physical,
    set_focus_physical=set_focus_physical,
    get_focus_logical=get_focus_logical,
    read_global_memory=_read,
    warp=warp,
)

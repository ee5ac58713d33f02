# OMPD's answers for the threads of a device, around cuda-gdb's focus.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from ctypes import byref, c_int64, c_uint64, c_void_p

from gompd import CannotLook
from gompd.binding import header, queries
from gompd.hosts.gdb import cuda, program
from gompd.hosts.gdb.library import Runtime

_MAX_CHAIN = 256


class DeviceRuntime(Runtime):
    """The runtime on the device of FOCUS, if that is one of HOST's."""

    def __init__(self, host: Runtime, focus: cuda.Focus) -> None:
        self.layout, self.library = host.layout, host.library
        self.focus, self.known_icvs = focus, host.known_icvs
        self.space, self.cleanup = c_void_p(), host.cleanup
        self.read_device = focus.read
        kind = c_uint64(header.OMPD_DEVICE_KIND_CUDA)
        identity = kind, c_uint64(8), byref(c_uint64(focus.context))
        context = c_void_p(focus.context)
        self.status = self.call(
            "ompd_device_initialize", host.space, context, *identity, byref(self.space)
        )


class WarpQuery(queries.ThreadQuery):
    """The handles of the warp in row THREAD of the block in focus."""

    runtime: DeviceRuntime

    def __init__(self, runtime: DeviceRuntime, thread: int) -> None:
        self.focus = runtime.focus
        words = self.focus.coordinates(thread)
        coordinates = (c_uint64 * len(words))(*words)
        super().__init__(runtime, header.OMPD_THREAD_ID_CUDALOGICAL, coordinates)

    def state(self) -> int | None:
        state = c_int64()
        status = self.runtime.call("ompd_get_state", self.thread, byref(state), None)
        return state.value if status == header.ompd_rc_ok else None

    def regions(self) -> Iterator[tuple[int | None, int | None]]:
        """Yield the generator and size of each region around it, the host's too."""

        def number(region: c_void_p, name: str) -> int | None:
            value, (icv, scope) = c_int64(), queries.icvs(self.runtime)[name]
            arguments = region, scope, c_uint64(icv), byref(value)
            status = self.runtime.call("ompd_get_icv_from_scope", *arguments)
            return value.value if status == header.ompd_rc_ok else None

        region = self._region()
        for _ in range(_MAX_CHAIN):
            if region is None:
                return
            yield number(region, "team-generator-var"), number(region, "team-size-var")
            region = self._get("parallel", "enclosing_parallel_handle", region)


_REFUSALS = {
    header.ompd_rc_unavailable: (
        "the kernel in focus is in a CUDA context that libgomp does not use; "
        'select a thread of the host with "thread".'
    ),
    header.ompd_rc_incompatible: (
        "the device runs an ordinary libgomp, which records nothing; "
        'link the program again with the flag that "gompd offload-flags" prints.'
    ),
}


@contextlib.contextmanager
def in_focus() -> Iterator[WarpQuery]:
    focus, status = cuda.Focus(), header.ompd_rc_unavailable
    with contextlib.ExitStack() as cleanup:
        for layout in program.require_layouts():
            device = DeviceRuntime(Runtime(layout, cleanup), focus)
            if device.status == header.ompd_rc_ok:
                device.release_later("ompd_rel_address_space_handle", device.space)
                yield WarpQuery(device, focus.thread)
                return
            if device.status != header.ompd_rc_unavailable:
                status = device.status
    unreadable = f"the device's memory is unreadable (OMPD error {status})."
    raise CannotLook(_REFUSALS.get(status, unreadable))

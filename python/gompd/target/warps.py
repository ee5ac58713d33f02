# OMPD's answers for the threads of a device, around cuda-gdb's focus.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from ctypes import byref, c_int64, c_uint64, c_void_p

from gompd import CannotLook
from gompd.target import callbacks, cuda, devices, queries, runtimes
from gompd.target.runtimes import Runtime

_ID_CUDA = 3
_MAX_CHAIN = 256


class DeviceRuntime(Runtime):
    """The runtime on the device of FOCUS, if that is one of HOST's."""

    def __init__(self, host: Runtime, focus: cuda.Focus) -> None:
        self.layout, self.module, self.library = host.layout, host.module, host.library
        self.focus = focus
        self.space = c_void_p()
        identity = c_uint64(devices.CUDA), c_uint64(8), byref(c_uint64(focus.context))
        context = c_void_p(focus.context)
        self.status = self.call(
            "ompd_device_initialize", host.space, context, *identity, byref(self.space)
        )

    def call(self, routine: str, *arguments: object) -> int:
        with callbacks.serving(self.layout, self.focus.read):
            return int(getattr(self.library, routine)(*arguments))


class WarpQuery(queries.ThreadQuery):
    """The handles of the warp in row THREAD of the block in focus."""

    def __init__(
        self, runtime: DeviceRuntime, thread: int, cleanup: contextlib.ExitStack
    ) -> None:
        self.runtime, self._cleanup, self.has_failed = runtime, cleanup, False
        self.focus = runtime.focus
        coordinates = (c_uint64 * 16)(*runtime.focus.coordinates(thread))
        identity = c_uint64(_ID_CUDA), c_uint64(128), coordinates
        self.thread = self._get("thread", "thread_handle", runtime.space, *identity)

    def neighbour(self, thread: int) -> WarpQuery:
        assert isinstance(self.runtime, DeviceRuntime)
        return WarpQuery(self.runtime, thread, self._cleanup)

    def state(self) -> int | None:
        state = c_int64()
        status = self.runtime.call("ompd_get_state", self.thread, byref(state), None)
        return state.value if status == callbacks.OK else None

    def regions(self) -> Iterator[tuple[int | None, int | None]]:
        """Yield the generator and size of each region around it, the host's too."""

        def number(region: c_void_p, name: str) -> int | None:
            value, (icv, scope) = c_int64(), queries.icvs(self.runtime)[name]
            arguments = region, scope, c_uint64(icv), byref(value)
            status = self.runtime.call("ompd_get_icv_from_scope", *arguments)
            return value.value if status == callbacks.OK else None

        region = self._region()
        for _ in range(_MAX_CHAIN):
            if region is None:
                return
            yield number(region, "team-generator-var"), number(region, "team-size-var")
            region = self._get("parallel", "enclosing_parallel_handle", region)


_REFUSALS = {
    callbacks.UNAVAILABLE: (
        "the kernel in focus is in a CUDA context that libgomp does not use; "
        'select a thread of the host with "thread".'
    ),
    callbacks.INCOMPATIBLE: (
        "the device runs an ordinary libgomp, which records nothing; "
        'link the program again with the flag that "gompd offload-flags" prints.'
    ),
}


@contextlib.contextmanager
def in_focus() -> Iterator[WarpQuery]:
    focus, status = cuda.Focus(), callbacks.UNAVAILABLE
    with contextlib.ExitStack() as cleanup:
        for layout in runtimes.require_layouts():
            host = Runtime(layout)
            cleanup.callback(host.close)
            device = DeviceRuntime(host, focus)
            if device.status == callbacks.OK:
                cleanup.callback(device.close)
                yield WarpQuery(device, focus.thread, cleanup)
                return
            if device.status != callbacks.UNAVAILABLE:
                status = device.status
    unreadable = f"the device's memory is unreadable (OMPD error {status})."
    raise CannotLook(_REFUSALS.get(status, unreadable))

# Asks libgompd about a stop of offload.c on a CUDA device.  The memory comes from
# a debugger and is recorded, or comes from such a recording.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import ctypes
from ctypes import (
    CFUNCTYPE,
    POINTER,
    byref,
    c_char_p,
    c_int,
    c_int64,
    c_uint64,
    c_void_p,
)

OK, UNAVAILABLE, ERROR = 0, 1, 4
CUDA, CUDA_LOGICAL, SHARED = 2, 3, 8
SERIAL, PARALLEL, TARGET = 0, 1, 3
WORK_SERIAL, WORK_PARALLEL = 0, 1

# Whole lines are recorded, so that a later library may read a little differently.
_LINE = 256


class Memory:
    """What STOP has recorded.  With READ and LOOK_UP, record what it lacks."""

    def __init__(self, stop, read=None, look_up=None):
        self._lines = stop.setdefault("memory", {})
        self._symbols = stop.setdefault("symbols", {})
        self._read, self._look_up = read, look_up

    def symbol(self, name):
        if self._look_up:
            self._symbols[name] = self._look_up(name)
        return self._symbols[name]

    def read(self, segment, address, size):
        # A block has only as much shared memory as it needs.
        step = 8 if segment == SHARED else _LINE
        data = b""
        for start in range(address - address % step, address + size, step):
            key = f"{segment}:{start:x}"
            if key not in self._lines and self._read:
                self._lines[key] = self._read(segment, start, step).hex()
            data += bytes.fromhex(self._lines[key])
        return data[address % step :][:size]


def _callbacks(memory):
    libc = ctypes.CDLL(None)
    libc.malloc.restype = c_void_p
    words = POINTER(c_uint64)

    def callback(*types):
        def wrap(function):
            def guarded(*arguments):
                try:
                    function(*arguments)
                except (KeyError, RuntimeError) as error:
                    print(f"{function.__name__}: {error!r}")
                    return ERROR
                return OK

            return CFUNCTYPE(c_int, *types)(guarded)

        return wrap

    @callback(c_uint64, words)
    def allocate(size, result):
        result[0] = libc.malloc(c_uint64(size))

    @callback(c_void_p)
    def release(block):
        libc.free(c_void_p(block))

    @callback(c_void_p, c_void_p)
    def sizes(_context, result):
        ctypes.memmove(result, bytes([1, 2, 4, 8, 8, 8]), 6)

    @callback(c_void_p, c_void_p, c_char_p, words, c_char_p)
    def look_up(_context, _thread, name, result, _file):
        result[1] = memory.symbol(name.decode()) or 0

    @callback(c_void_p, c_void_p, words, c_uint64, c_void_p)
    def read(_context, _thread, where, size, buffer):
        ctypes.memmove(buffer, memory.read(where[0], where[1], size), size)

    @callback(c_void_p, c_void_p, c_uint64, c_uint64, c_void_p)
    def convert(_context, source, unit, count, target):
        ctypes.memmove(target, source, unit * count)

    @callback(c_void_p, c_uint64, c_uint64, c_void_p, words)
    def thread_context(_context, _kind, _size, _id, result):
        result[0] = 1

    return (
        allocate,
        release,
        None,
        sizes,
        look_up,
        read,
        None,
        None,
        convert,
        None,
        thread_context,
    )


def _ask(library, coordinates):
    def call(routine, *arguments, result=c_void_p, may_lack=False):
        value = result()
        status = getattr(library, f"ompd_{routine}")(*arguments, byref(value), None)
        if status == UNAVAILABLE and may_lack:
            return None
        if status != OK:
            raise RuntimeError(f"ompd_{routine} gave {status}")
        return value if result is c_void_p else value.value

    def chain(handle, routine):
        return (
            [handle, *chain(call(routine, handle, may_lack=True), routine)]
            if handle
            else []
        )

    host = call("process_initialize", c_void_p(1))
    identity = c_uint64(CUDA), c_uint64(8), byref(c_uint64(coordinates[1]))
    device = call("device_initialize", host, c_void_p(2), *identity)
    identity = c_uint64(CUDA_LOGICAL), c_uint64(128), (c_uint64 * 16)(*coordinates)
    thread = call("get_thread_handle", device, *identity)

    icvs, number, name, scope, more = {}, c_uint64(0), c_char_p(), c_int(), c_int(1)
    while more.value:
        library.ompd_enumerate_icvs(
            host, number, *map(byref, (number, name, scope, more))
        )
        icvs[name.value.decode()] = scope.value, c_uint64(number.value)

    def icv(handle, name):
        return call("get_icv_from_scope", handle, *icvs[name], result=c_int64)

    regions = chain(
        call("get_curr_parallel_handle", thread), "get_enclosing_parallel_handle"
    )
    tasks = chain(call("get_curr_task_handle", thread), "get_generating_task_handle")
    return {
        "state": call("get_state", thread, result=c_int64),
        "regions": [icv(region, "team-generator-var") for region in regions],
        "levels": [icv(region, "levels-var") for region in regions],
        "threads": [icv(task, "thread-num-var") for task in tasks],
    }


def answers(path, stop, memory):
    """Return what the library at PATH says of STOP, and what offload.c implies."""
    library, callbacks = ctypes.PyDLL(path), _callbacks(memory)
    table = (c_void_p * len(callbacks))(*(ctypes.cast(x, c_void_p) for x in callbacks))
    library.ompd_initialize(c_int64(202411), table)
    expected = {
        "state": WORK_SERIAL,
        "regions": [TARGET, SERIAL],
        "levels": [0, 0],
        "threads": [0, 0],
    }
    if stop["mark"] == "inside":
        row = stop["coordinates"][14]
        expected = {
            "state": WORK_PARALLEL,
            "regions": [PARALLEL, TARGET, SERIAL],
            "levels": [1, 0, 0],
            "threads": [row, 0, 0],
        }
    try:
        return _ask(library, stop["coordinates"]), expected
    except RuntimeError as error:
        return str(error), expected
    finally:
        library.ompd_finalize()

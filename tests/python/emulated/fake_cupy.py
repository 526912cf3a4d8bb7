"""As much of CuPy as gpuprim uses, on the memory of the fiber backend, which the host can read."""

import ctypes
import weakref
from types import SimpleNamespace

import numpy as np

from gpuprim import _structs
from gpuprim._devices import named
from gpuprim._library import lib, make, raise_on
from gpuprim._types import U8

lib.gpuprim_array_allocate.argtypes = [ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_void_p]

destroyed = []


class Stream:
    stack = []

    def __init__(self, ptr):
        self.ptr = ptr

    @classmethod
    def from_external(cls, other):
        stream = cls(other.__cuda_stream__()[1])
        weakref.finalize(stream, destroyed.append, stream.ptr)
        return stream

    def __enter__(self):
        self.stack.append(self)
        return self

    def __exit__(self, *exception):
        self.stack.pop()


Stream.null = Stream(0).__enter__()


class Device:
    stack = [0]

    def __init__(self, id):
        self.id = id

    def __enter__(self):
        self.stack.append(self.id)

    def __exit__(self, *exception):
        self.stack.pop()


class ndarray:
    def __init__(self, host, device):
        self.host, self.device, self.made_on = host, device, Stream.stack[-1].ptr
        self.data = SimpleNamespace(ptr=host.ctypes.data)
        self.dtype, self.shape, self.strides = host.dtype, host.shape, host.strides
        self.flags, self.itemsize = host.flags, host.itemsize

    def __getitem__(self, index):
        return ndarray(self.host[index], self.device)


def empty(shape, dtype):
    count, info = int(np.prod(shape)), _structs.array_info()
    size = max(count * np.dtype(dtype).itemsize, 1)
    handle = make(lib.gpuprim_array_allocate, named(f"fiber:{Device.stack[-1]}")._handle, U8, size)
    raise_on(lib.gpuprim_array_get_info(handle, ctypes.byref(info)))
    memory = (ctypes.c_byte * size).from_address(info.data)
    weakref.finalize(memory, lib.gpuprim_array_release, handle)
    return ndarray(np.frombuffer(memory, dtype, count).reshape(shape), Device(Device.stack[-1]))


def asarray(values):
    values = np.asarray(values)
    array = empty(values.shape, values.dtype)
    array.host[...] = values
    return array


cuda = SimpleNamespace(
    Stream=Stream,
    Device=Device,
    get_current_stream=lambda device_id: Stream.stack[-1],
    runtime=SimpleNamespace(is_hip=False),
)

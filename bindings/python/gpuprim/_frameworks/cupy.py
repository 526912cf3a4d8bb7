"""CuPy arrays."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from .._devices import Device, named
from .base import Buffer, Framework, Shape
from .numpy import dtype_of, item_strides, type_of


class _ForeignStream:
    """An address, in the CUDA stream protocol."""

    def __init__(self, address: int) -> None:
        self._address = address

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._address


class CuPy(Framework):
    """Arrays are read directly, which is quicker than DLPack and records no event."""

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy
        self._backend = "hip" if cupy.cuda.runtime.is_hip else "cuda"
        # Kept for good, since a Stream that is collected may destroy the stream that it wraps.
        self._streams: dict[tuple[Device, int], Any] = {}
        self._lock = threading.Lock()

    def describe(self, name: str, array: Any, native_stream: int | None) -> Buffer:
        if not array.dtype.isnative:
            raise TypeError(f"`{name}` has the byte order of {array.dtype.str}; convert it to the host's")
        strides = None
        if not array.flags.c_contiguous:
            strides = item_strides(array)
            if strides is None:
                raise TypeError(f"`{name}` has strides that are not whole items; pass a copy")
        device = named(f"{self._backend}:{array.device.id}")
        return Buffer(self, array, array.data.ptr, type_of(array.dtype), array.shape, strides, device)

    def empty(self, beside: Buffer, shape: Shape, type: int, native_stream: int | None) -> Buffer:
        with self._cupy.cuda.Device(beside.array.device.id):
            array = self._cupy.empty(shape, dtype_of(type, beside))
        return Buffer(self, array, array.data.ptr, type, shape, None, beside.device)

    def current_stream(self, device: Device) -> int:
        return int(self._cupy.cuda.get_current_stream(device.ordinal).ptr)

    @contextlib.contextmanager
    def using_stream(self, device: Device, native_stream: int) -> Iterator[None]:
        with self._cupy.cuda.Device(device.ordinal), self._stream_at(device, native_stream):
            yield

    def _stream_at(self, device: Device, address: int) -> Any:
        cuda, key = self._cupy.cuda, (device, address)
        if address in (0, 1):
            return cuda.Stream.null
        with self._lock:
            if key not in self._streams and hasattr(cuda.Stream, "from_external"):
                self._streams[key] = cuda.Stream.from_external(_ForeignStream(address))
            elif key not in self._streams:
                self._streams[key] = cuda.ExternalStream(address, device.ordinal)
            return self._streams[key]

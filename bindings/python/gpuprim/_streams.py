"""The library's handles for the streams that calls run on."""

from __future__ import annotations

import os
import threading
from typing import Any

from ._devices import Device, devices
from ._library import lib, make, raise_on

_LEGACY = 1
_PER_THREAD = 2


class Stream:
    """A handle, and the lock under which one thread at a time uses it."""

    __slots__ = ("handle", "lock")

    def __init__(self, handle: int | None) -> None:
        self.handle = handle
        self.lock = threading.Lock()

    def wait_for(self, other: Stream, device: Device) -> None:
        """Holds later work until what `other`, a stream of `device`, has queued so far is over."""
        event = make(lib.gpuprim_event_create, device._handle)
        try:
            with other.lock:
                raise_on(lib.gpuprim_event_record(other.handle, event))
            with self.lock:
                raise_on(lib.gpuprim_stream_wait(self.handle, event))
        finally:
            lib.gpuprim_event_release(event)


# The null stream. Its lock stands for all default streams, whose status words are not checked apart from each other.
ANY = Stream(None)

# Handles are never released: each holds the scratch of the graphs that were captured on its stream.
_wrapped: dict[tuple[Device, int, int], Stream] = {}


def _renew_locks() -> None:
    for stream in (ANY, *_wrapped.values()):
        stream.lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_locks)


def wrapped(device: Device, native: int) -> Stream:
    """The one handle for a CUstream or hipStream_t."""
    key = (device, 0 if native == _LEGACY else native, threading.get_ident() if native == _PER_THREAD else 0)
    stream = _wrapped.get(key)
    if stream is None:
        stream = _wrapped.setdefault(key, Stream(make(lib.gpuprim_stream_wrap, device._handle, key[1])))
    return stream


def native_of(stream: Any) -> int:
    """The address behind a `stream` argument."""
    if hasattr(stream, "__cuda_stream__"):
        address = stream.__cuda_stream__()[1]
    else:
        address = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if type(address) is not int or not 0 <= address < 1 << 64:
        raise TypeError(f"`stream` is {stream!r}; pass a stream of PyTorch or CuPy, or a stream's address")
    return address


def check() -> None:
    """Raises DataError if finished work on device arrays has met a bad index or offset, or too small an output.

    It does not wait, so synchronize through the framework first. Each error is reported once. Calls on host arrays
    raise theirs at once.
    """
    for stream in list(_wrapped.values()):
        with stream.lock:
            raise_on(lib.gpuprim_stream_check(stream.handle))


def trim(*, graphs: bool = False) -> None:
    """Gives gpuprim's idle scratch memory back to the system, on every device.

    With `graphs`, also the scratch of all captured graphs, which must not be running or be replayed afterwards.
    """
    if graphs:
        for stream in list(_wrapped.values()):
            with stream.lock:
                raise_on(lib.gpuprim_stream_reset(stream.handle))
    for device in devices():
        raise_on(lib.gpuprim_device_trim(device._handle))

"""The devices that the library finds."""

from __future__ import annotations

from ctypes import byref, c_uint32
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Union

from . import _structs
from ._library import lib, make, raise_on, text

_KINDS = {1: "cpu", 2: "discrete gpu", 3: "integrated gpu", 4: "software gpu"}


@dataclass(frozen=True, eq=False)
class Device:
    """One device of one backend, from `devices`. Its `str`, such as "cuda:0", names it too."""

    backend: str
    ordinal: int
    name: str
    kind: str
    """One of "cpu", "discrete gpu", "integrated gpu" and "software gpu"."""
    memory_bytes: int
    subgroup_width: int
    incomplete: str | None
    """What the device lacks, such as a compiler."""
    _handle: int = field(repr=False)

    def __str__(self) -> str:
        return f"{self.backend}:{self.ordinal}"

    def __reduce__(self) -> tuple[Any, ...]:
        # The handle means nothing in another process.
        return named, (str(self),)


DeviceLike = Union[Device, str, None]

# Devices are compared by identity, and `cache` would give threads that race one each.
_by_handle: dict[int, Device] = {}


def _described(handle: int) -> Device:
    return _by_handle.get(handle) or _by_handle.setdefault(handle, _describe(handle))


def _describe(handle: int) -> Device:
    info = _structs.device_info()
    raise_on(lib.gpuprim_device_get_info(handle, byref(info)))
    return Device(
        backend=info.backend.decode(),
        ordinal=info.ordinal,
        name=info.name.decode(errors="replace"),
        kind=_KINDS.get(info.kind, "unknown"),
        memory_bytes=info.memory_bytes,
        subgroup_width=info.subgroup_width,
        incomplete=info.incomplete and info.incomplete.decode(errors="replace"),
        _handle=handle,
    )


@cache
def named(name: str) -> Device:
    """The first device that matches a name such as "cpu", "cuda:1" or "hip,cpu"."""
    return _described(make(lib.gpuprim_device_find, text("device", name)))


def resolved(device: DeviceLike) -> Device | None:
    """The device that a `device` argument names, if it names one."""
    return device if device is None or isinstance(device, Device) else named(str(device))


def devices() -> list[Device]:
    """The devices, best first. With GPUPRIM_BACKEND set, only those that it names."""
    count = c_uint32()
    raise_on(lib.gpuprim_device_count(byref(count)))
    return [_described(make(lib.gpuprim_device_get, index)) for index in range(count.value)]

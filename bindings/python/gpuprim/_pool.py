"""A device's pool, which holds scratch and the copies of host arrays."""

from __future__ import annotations

import operator
from ctypes import byref
from dataclasses import dataclass

from . import _structs
from ._devices import DeviceLike, resolved
from ._library import lib, raise_on


@dataclass(frozen=True)
class PoolInfo:
    """What a device's pool holds, from `pool_info`. Pinned memory is not counted."""

    limit_bytes: int
    """0 if there is none."""
    used_bytes: int
    idle_bytes: int
    """Kept for reuse, until `trim`."""


def _handle(device: DeviceLike) -> int | None:
    chosen = resolved(device)
    return None if chosen is None else chosen._handle


def pool_info(device: DeviceLike = None) -> PoolInfo:
    """What the pool of `device`, or of the default device, holds."""
    info = _structs.pool_info()
    raise_on(lib.gpuprim_device_get_pool_info(_handle(device), byref(info)))
    return PoolInfo(info.limit_bytes, info.used_bytes, info.idle_bytes)


def set_pool_limit(limit_bytes: int, device: DeviceLike = None) -> None:
    """Keeps the pool of `device`, or of the default device, within so many bytes; 0 lifts the limit.

    A call that would go beyond it raises OutOfMemoryError, unless it can work in chunks.
    """
    limit = operator.index(limit_bytes)
    if not 0 <= limit < 1 << 64:
        raise ValueError(f"`limit_bytes` is {limit}; pass a number of bytes, or 0 for no limit")
    raise_on(lib.gpuprim_device_set_pool_limit(_handle(device), limit))

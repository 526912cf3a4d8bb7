"""An array, or a tuple of arrays, as one sequence of items."""

from __future__ import annotations

import math
from collections.abc import Sequence
from ctypes import c_int64, c_uint64, c_void_p
from typing import Any

from ._frameworks import Buffer, Shape
from ._library import lib, make
from ._types import record, size_of

Array = Any
"""An array of NumPy, PyTorch, CuPy or any library with DLPack; a list; or a tuple of these, which is a zip."""


class Operand:
    """One buffer for each field. `given` is the caller's own argument, or None if the buffers are new."""

    __slots__ = ("buffers", "given", "is_tuple", "shape", "size", "types")

    def __init__(self, buffers: list[Buffer], is_tuple: bool, given: Array = None) -> None:
        self.buffers = buffers
        self.is_tuple = is_tuple
        self.given = given
        self.shape: Shape = buffers[0].shape
        self.size = math.prod(self.shape)
        self.types = [buffer.type for buffer in buffers]

    @property
    def type(self) -> int:
        """The items' type."""
        return record(self.types)

    def result(self) -> Array:
        """What the caller gets of an output."""
        if self.given is not None:
            return self.given
        if self.is_tuple:
            return tuple(buffer.framework.result(buffer.array) for buffer in self.buffers)
        return self.buffers[0].framework.result(self.buffers[0].array)

    def slice(self, begin: int, end: int) -> Array:
        """The same, of a range of a new one-dimensional output."""
        arrays = [buffer.array[begin:end] for buffer in self.buffers]
        return tuple(arrays) if self.is_tuple else arrays[0]

    def wrap(self, handles: list[int], last_axes: Shape) -> int:
        """Makes the library's array: the items in row-major order, once `last_axes` (ascending) are moved to the end.

        The caller releases what is added to `handles`.
        """
        if len(self.buffers) == 1:
            return _wrap(self.buffers[0], self.size, handles, last_axes)
        fields = [_wrap(buffer, self.size, handles, last_axes) for buffer in self.buffers]
        handles.append(make(lib.gpuprim_array_zip, (c_void_p * len(fields))(*fields), len(fields)))
        return handles[-1]


def _row_major_strides(shape: Shape) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _essential_axes(shape: Shape, strides: Sequence[int], last_axes: Shape) -> list[tuple[int, int]]:
    """(extent, stride) pairs, as few as give the same items, since the library takes only eight."""
    order = [axis for axis in range(len(shape)) if axis not in last_axes] + list(last_axes)
    essential: list[tuple[int, int]] = []
    for axis in order:
        extent, stride = shape[axis], strides[axis]
        if essential and essential[-1][1] == extent * stride:
            essential[-1] = (essential[-1][0] * extent, stride)
        elif extent != 1:
            essential.append((extent, stride))
    return essential


def _wrap_range(buffer: Buffer, address: int, length: int) -> int:
    if buffer.device is not None:
        return make(lib.gpuprim_array_wrap_device, buffer.device._handle, address, buffer.type, length)
    wrap = lib.gpuprim_array_wrap_host_const if buffer.read_only else lib.gpuprim_array_wrap_host
    return make(wrap, address, buffer.type, length)


def _wrap(buffer: Buffer, size: int, handles: list[int], last_axes: Shape) -> int:
    shape, strides = buffer.shape, buffer.strides
    axes = None
    if size > 1 and (strides is not None or (last_axes and last_axes[0] != len(shape) - len(last_axes))):
        axes = _essential_axes(shape, strides or _row_major_strides(shape), last_axes)
    if axes is None or axes == [(size, 1)]:
        handles.append(_wrap_range(buffer, buffer.address if size else 0, size))
        return handles[-1]

    before = -sum((extent - 1) * stride for extent, stride in axes if stride < 0)
    after = sum((extent - 1) * stride for extent, stride in axes if stride > 0)
    base = _wrap_range(buffer, buffer.address - before * size_of(buffer.type), before + 1 + after)
    handles.append(base)
    extents, steps = zip(*axes)
    rank = len(axes)
    handles.append(
        make(lib.gpuprim_array_strided, base, before, rank, (c_uint64 * rank)(*extents), (c_int64 * rank)(*steps))
    )
    return handles[-1]

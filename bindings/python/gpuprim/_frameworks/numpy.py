"""NumPy arrays, and all that NumPy makes arrays of."""

from __future__ import annotations

from ctypes import addressof, c_char
from functools import cache
from typing import Any

import numpy as np

from .._types import BY_NAME, NAMES, opaque
from .base import Buffer, Framework, Shape

_MAX_RANK = 8


@cache
def type_of(dtype: np.dtype[Any]) -> int:
    """The gpuprim_type of a dtype in the host's byte order."""
    if dtype.hasobject or dtype.kind == "T":
        return 0
    return BY_NAME.get(dtype.name) or opaque(dtype.itemsize)


def dtype_of(type: int, beside: Buffer) -> Any:
    """The dtype for a new array; see Framework.empty."""
    name = NAMES.get(type)
    if name is None:
        return beside.array.dtype
    try:
        return np.dtype(name)
    except TypeError:
        raise TypeError(f"NumPy has no {name} unless ml_dtypes is imported; import it, or pass `dtype`") from None


def item_strides(array: Any) -> list[int] | None:
    """An array's strides in items; None if they are not whole."""
    size = array.itemsize
    if any(stride % size for stride, extent in zip(array.strides, array.shape) if extent > 1):
        return None
    return [stride // size for stride in array.strides]


def _address(array: Any) -> int:
    """That of a writable array in row-major order, much sooner than `array.ctypes` gives it."""
    try:
        return addressof(c_char.from_buffer(array))
    except (ValueError, TypeError, BufferError):
        return int(array.ctypes.data)


class NumPy(Framework):
    """What the library cannot read where it lies is copied first."""

    def describe(self, name: str, array: Any, native_stream: int | None) -> Buffer:
        read_only = None
        if type(array) is not np.ndarray:
            if isinstance(array, np.ma.MaskedArray):
                raise TypeError(f"`{name}` is a masked array, whose mask gpuprim would ignore; fill or compress it")
            if not isinstance(array, np.ndarray):
                read_only = f"is of type {type(array).__name__}"
            array = np.asarray(array)
        dtype, flags = array.dtype, array.flags
        strides = None if flags.c_contiguous else item_strides(array)
        if not dtype.isnative:
            read_only = f"has the byte order of {dtype.str}"
            array, strides = array.astype(dtype.newbyteorder("="), order="C"), None
        elif not flags.aligned or (strides is None and not flags.c_contiguous):
            read_only = "is not aligned to its items' size"
            array, strides = array.copy(), None
        elif strides is not None and array.ndim - array.shape.count(1) > _MAX_RANK:
            read_only = f"is a view with more than {_MAX_RANK} axes"
            array, strides = array.copy(), None
        elif not flags.writeable:
            read_only = "is read-only"
        address = array.ctypes.data if strides or read_only else _address(array)
        buffer = Buffer(self, array, address, type_of(array.dtype), array.shape, strides, None)
        buffer.read_only = read_only
        return buffer

    def empty(self, beside: Buffer, shape: Shape, type: int, native_stream: int | None) -> Buffer:
        array = np.empty(shape, dtype_of(type, beside))
        return Buffer(self, array, _address(array), type, shape, None, None)

    def result(self, array: Any) -> Any:
        return array if array.ndim else array[()]


NUMPY = NumPy()

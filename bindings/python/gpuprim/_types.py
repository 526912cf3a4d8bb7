"""Types of items, as values of gpuprim_type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

BOOL, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 = range(1, 14)

# As NumPy, PyTorch and the array API standard name them.
NAMES = {
    BOOL: "bool",
    I8: "int8",
    I16: "int16",
    I32: "int32",
    I64: "int64",
    U8: "uint8",
    U16: "uint16",
    U32: "uint32",
    U64: "uint64",
    F16: "float16",
    BF16: "bfloat16",
    F32: "float32",
    F64: "float64",
}
BY_NAME = {name: code for code, name in NAMES.items()}
SIZES = dict(zip(NAMES, (1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8)))
SIGNED = (I8, I16, I32, I64)
UNSIGNED = (U8, U16, U32, U64)
FLOATS = (F16, BF16, F32, F64)

MAX_FIELDS = 8
_OPAQUE = 0xFF
_MAX_OPAQUE_BYTES = 256


def opaque(size: int) -> int:
    """The type of blocks of `size` bytes, or 0 if there is none."""
    return _OPAQUE | size << 8 if 1 <= size <= _MAX_OPAQUE_BYTES else 0


def size_of(code: int) -> int:
    """The bytes of a scalar or of an opaque block."""
    return SIZES.get(code) or code >> 8


def record(fields: Sequence[int]) -> int:
    """The type that has these fields."""
    return fields[0] if len(fields) == 1 else int.from_bytes(bytes(fields), "little")


def fields_of(code: int) -> list[int]:
    """The reverse of `record`."""
    return [code] if code & 0xFF == _OPAQUE else [byte for byte in code.to_bytes(MAX_FIELDS, "little") if byte]


def from_dtype(dtype: Any) -> int:
    """The scalar type that a name or a dtype of NumPy or PyTorch stands for."""
    name = str(dtype).removeprefix("torch.")
    if name not in BY_NAME:
        name = str(np.dtype(dtype))
    if name not in BY_NAME:
        raise TypeError(f"`dtype` is {name}, which gpuprim does not compute on; use one of {', '.join(BY_NAME)}")
    return BY_NAME[name]


def from_dtypes(dtype: Any, count: int) -> list[int]:
    """The fields that a `dtype` argument asks for: those of a tuple, else `count` of one type."""
    return [from_dtype(each) for each in dtype] if isinstance(dtype, tuple) else [from_dtype(dtype)] * count

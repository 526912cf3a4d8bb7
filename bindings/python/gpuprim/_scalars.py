"""Numbers from Python, as typed scalars or as the text of literals."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._structs import Scalar
from ._types import BF16, BOOL, BY_NAME, F16, F32, F64, FLOATS, I64, NAMES, SIGNED, SIZES, U64, UNSIGNED

_FLOAT_FORMATS = {F16: "<e", BF16: "<f", F32: "<f", F64: "<d"}


def _integer_fits(value: int, code: int) -> bool:
    values = 1 << 8 * SIZES.get(code, 0)
    return (code in SIGNED and -values <= 2 * value < values) or (code in UNSIGNED and 0 <= value < values)


def require_fit(name: str, value: Any, types: Sequence[int]) -> None:
    """Refuses a number, or a tuple of them, that a cast to these fields would turn into an unrelated integer."""
    for number, code in zip(value if isinstance(value, tuple) else [value] * len(types), types):
        if code not in SIGNED and code not in UNSIGNED:
            continue
        if isinstance(number, (int, np.integer)) and not _integer_fits(int(number), code):
            raise OverflowError(f"`{name}` has {number}, which {NAMES[code]} does not hold")
        if isinstance(number, (float, np.floating)) and math.isnan(number):
            raise ValueError(f"`{name}` has a NaN, which {NAMES[code]} does not hold")


def _float_bits(value: float, code: int) -> int | None:
    """None if the value would become zero or infinite in that type."""
    layout = _FLOAT_FORMATS[code]
    try:
        packed = struct.pack(layout, value)
    except OverflowError:
        return None
    bits = int.from_bytes(packed, "little")
    if code == BF16:
        bits = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        packed = struct.pack("<I", bits << 16)
    rounded = struct.unpack(layout, packed)[0]
    return bits if (rounded == 0, math.isinf(rounded)) == (value == 0, math.isinf(value)) else None


def scalar(name: str, value: Any, beside: int = 0) -> Scalar:
    """A NumPy scalar keeps its type. A Python number takes the type `beside` if that is of its kind and holds it."""
    if isinstance(value, np.generic):
        if value.dtype.name in BY_NAME:
            return Scalar(BY_NAME[value.dtype.name], int.from_bytes(value.tobytes(), "little"))
    elif isinstance(value, bool):
        return Scalar(BOOL, value)
    elif isinstance(value, int):
        for code in (beside, I64, U64):
            if _integer_fits(value, code):
                return Scalar(code, value % (1 << 8 * SIZES[code]))
        raise OverflowError(f"`{name}` has {value}, which no 64-bit integer holds; pass a float")
    elif isinstance(value, float):
        bits = _float_bits(value, beside) if beside in FLOATS else None
        return Scalar(F64, _float_bits(value, F64)) if bits is None else Scalar(beside, bits)
    raise TypeError(f"`{name}` has a value of type {type(value).__name__}; pass Python numbers or NumPy scalars")


def literal(value: Any) -> str | None:
    """The text of a number, or of a tuple of numbers; None for anything else."""
    if isinstance(value, tuple):
        parts = [part for part in map(literal, value) if part is not None]
        return f"({', '.join(parts)})" if len(parts) == len(value) else None
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(int(value))
    return repr(float(value)) if isinstance(value, float) else None

"""Histograms."""

from __future__ import annotations

import math
from ctypes import byref
from typing import Any

import numpy as np

from . import _structs
from ._call import Call, integer, require_vector
from ._devices import DeviceLike
from ._expressions import arguments
from ._library import lib
from ._operands import Array, Operand
from ._scalars import scalar
from ._types import F64, FLOATS, NAMES, record

_MOST_BINS = 1 << 28


def _checked_bins(value: Any) -> int:
    bins = integer("bins", value)
    if not 1 <= bins <= _MOST_BINS:
        raise ValueError(f"`bins` is {bins}; it must be from 1 to 2**28")
    return bins


def _extremes(call: Call, items: Operand) -> tuple[Any, Any]:
    if items.size == 0:
        return 0, 1
    code = F64 if items.type in FLOATS else items.type
    found = np.empty(2, NAMES[code])
    both = call.view(lib.gpuprim_array_map, call.array(items), b"(x, x)", None)
    target = call.view(lib.gpuprim_array_wrap_host, found.ctypes.data, record([code, code]), 1)
    call.run(lib.gpuprim_reduce, both, target, byref(_structs.reduce_options(op=b"(min, max)")))
    return found[0], found[1]


def _checked_range(bounds: Any) -> tuple[Any, Any]:
    lower, upper = (bound.item() if hasattr(bound, "item") else bound for bound in bounds)
    if not (math.isfinite(lower) and math.isfinite(upper) and lower <= upper):
        raise ValueError(f"the range [{lower}, {upper}] is not finite and ascending; pass a `range` that is")
    return (lower - 0.5, upper + 0.5) if lower == upper else (lower, upper)


def histogram(
    x: Array,
    bins: int | Array = 10,
    range: tuple[float, float] | None = None,
    *,
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> tuple[Array, Array]:
    """Counts all of `x` into `bins` even bins over `range`, or between the edges `bins`. Returns (counts, edges).

    A bin holds its lower edge, and the last one its upper edge too. NaNs and items outside all bins are not counted.
    With even bins and no `range`, the call waits for the least and the greatest item. `out` receives the counts.
    """
    with Call(device, stream) as call:
        items = call.read("x", x)
        if items.is_tuple:
            raise TypeError("`x` is a zip; a histogram counts the items of one array")
        if isinstance(bins, (int, float, str, np.generic)):
            counts = call.output(out, (_checked_bins(bins),))
            lower, upper = _checked_range(_extremes(call, items) if range is None else range)
            options = _structs.histogram_options(lower=scalar("range", lower), upper=scalar("range", upper))
            edges = call.new((counts.size + 1,), [items.type if items.type in FLOATS else F64])
            source, formula = None, b"i == p2 ? p1 : p0 + i * (p1 - p0) / p2"
            fields = arguments(call, [float(lower), float(upper), counts.size], (), ())
        else:
            given = call.read("bins", bins)
            require_vector("bins", given)
            if isinstance(given.buffers[0].array, np.ndarray):
                values = given.buffers[0].array
                if not np.all(values[:-1] <= values[1:]):
                    raise ValueError("`bins` has edges that do not ascend; sort them")
            counts = call.output(out, (_checked_bins(given.size - 1),))
            edges = call.output_like(None, given)
            source, formula, fields = call.array(given), b"x", {}
            options = _structs.histogram_options(edges=source)
        call.run(lib.gpuprim_histogram, call.array(items), call.array(counts), byref(options))
        call.run(
            lib.gpuprim_transform, source, call.array(edges), byref(_structs.transform_options(op=formula, **fields))
        )
        return counts.result(), edges.result()


def bincount(x: Array, bins: int, *, out: Array = None, device: DeviceLike = None, stream: Any = None) -> Array:
    """How often each integer from 0 to `bins - 1` is in `x`. Other items are not counted."""
    with Call(device, stream) as call:
        items = call.read("x", x, integers=True)
        counts = call.output(out, (_checked_bins(bins),))
        call.run(lib.gpuprim_histogram, call.array(items), call.array(counts), None)
        return counts.result()

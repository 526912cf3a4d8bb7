"""Transform, adjacent difference, scatter, copy and the swaps."""

from __future__ import annotations

from ctypes import byref
from typing import Any

from . import _structs
from ._call import Call, integer, require_dtype, require_same_blocks, require_shape, require_vector
from ._devices import DeviceLike
from ._expressions import Params, Tables, arguments, repeated, types_of
from ._library import lib, text
from ._operands import Array, Operand
from ._scalars import require_fit
from ._segments import Pieces, Segments
from ._types import NAMES, from_dtypes


def transform(
    x: Array,
    op: str = "x",
    dtype: Any = None,
    *,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """Evaluates `op` for each item `x` and its row-major index `i`.

    The result has the expression's type unless `dtype` or `out` gives one, and is a tuple if that is a record. With
    `x=None`, `op` fills `out`.
    """
    with Call(device, stream) as call:
        if x is None and out is None:
            raise TypeError("`x` and `out` are both None; pass an input, or an output to fill")
        items = None if x is None else call.read("x", x)
        target = None if out is None else call.write("out", out, items.shape if items else None)
        if target is not None:
            require_dtype(target, dtype)
        fields = arguments(call, params, tables, call.operands[0].types)
        source, expression = call.optional(items), text("op", op)
        if target is None:
            assert items is not None
            types = types_of(
                call.view(lib.gpuprim_array_map, source, expression, byref(_structs.map_options(**fields)))
            )
            if dtype is not None:
                types = from_dtypes(dtype, len(types))
            if types[0] not in NAMES:
                raise TypeError("`op` gives items that gpuprim has no dtype for; pass `out`")
            target = call.new(items.shape, types)
        options = _structs.transform_options(op=expression, **fields)
        call.run(lib.gpuprim_transform, source, call.array(target), byref(options))
        return target.result()


def adjacent_difference(
    x: Array,
    op: str = "a - b",
    *,
    right: bool = False,
    dtype: Any = None,
    axis: int | None = -1,
    segments: Segments = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """`op` of each item `a` and the item `b` before it, or with `right` after it. An item with no `b` is copied.

    The result has the type of `x`, or `dtype`. The default `op` subtracts each field of a zip.
    """
    with Call(device, stream) as call:
        items = call.read("x", x)
        pieces = Pieces(call, items, axis, segments)
        options = _structs.adjacent_difference_options(
            op=None if op == "a - b" else text("op", op),
            right=bool(right),
            segments=pieces.segments,
            **arguments(call, params, tables, items.types),
        )
        types = items.types if dtype is None else from_dtypes(dtype, len(items.types))
        target = call.output(out, (items.size,) if axis is None else items.shape, types, items.is_tuple)
        require_dtype(target, dtype)
        source = call.array(items, pieces.axes)
        pieces.fill_gaps(target, source)
        call.run(
            lib.gpuprim_adjacent_difference,
            source,
            call.array(target, pieces.axes),
            byref(options),
            may_meet_bad_data=pieces.may_be_bad,
        )
        return target.result()


def scatter(
    x: Array, indices: Array, out: Array, op: str | None = None, *, device: DeviceLike = None, stream: Any = None
) -> Array:
    """`out[indices[i]] = x[i]`, where `x` may also be one number. Returns `out`.

    Index -1 skips the item, and any other outside `out` is a DataError. Of equal indices any one wins, unless a
    built-in `op` such as "sum" combines the items with what `out` holds.
    """
    with Call(device, stream) as call:
        target = call.write("out", out)
        require_vector("out", target)
        items, places = call.read("x", x, movable=True), call.read("indices", indices, integers=True)
        require_same_blocks("out", target, items)
        if items.shape:
            require_shape("x", items, places.shape)
        else:
            require_fit("x", x, target.types)
        source = call.array(items) if items.shape else repeated(call, items, places.size)
        options = _structs.scatter_options(op=text("op", op))
        call.run(
            lib.gpuprim_scatter, source, call.array(places), call.array(target), byref(options), may_meet_bad_data=True
        )
        return out


def copy(x: Array, out: Array = None, *, device: DeviceLike = None, stream: Any = None) -> Array:
    """Copies `x` into a new row-major array, or into an `out` of its type and shape on any device."""
    with Call(device, stream) as call:
        items = call.read("x", x, movable=True)
        target = call.output_like(out, items)
        call.run(lib.gpuprim_copy, call.array(items), call.array(target), None)
        return target.result()


def swap_ranges(a: Array, b: Array, *, device: DeviceLike = None, stream: Any = None) -> None:
    """Exchanges the items of two arrays of one type and shape, which may be on different devices."""
    with Call(device, stream) as call:
        first = call.write("a", a)
        second = call.write("b", b, first.shape)
        require_same_blocks("b", second, first)
        call.run(lib.gpuprim_swap_ranges, call.array(first), call.array(second), None)


def iter_swap(a: Array, a_index: int, b: Array, b_index: int, *, device: DeviceLike = None, stream: Any = None) -> None:
    """Exchanges `a[a_index]` and `b[b_index]`, which may be on different devices. Indices are row-major."""
    with Call(device, stream) as call:
        first, second = call.write("a", a), call.write("b", b)
        require_same_blocks("b", second, first)
        at_first, at_second = position("a_index", a_index, first), position("b_index", b_index, second)
        call.run(lib.gpuprim_iter_swap, call.array(first), at_first, call.array(second), at_second, None)


def position(name: str, index: int, operand: Operand) -> int:
    """An index that may count from the end, as one from the start."""
    index = integer(name, index)
    if not -operand.size <= index < operand.size:
        raise IndexError(f"`{name}` is {index}, but there are {operand.size} items")
    return index % operand.size

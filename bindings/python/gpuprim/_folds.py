"""Reduce, scan, argmin and argmax."""

from __future__ import annotations

from ctypes import byref
from typing import Any

from . import _structs
from ._call import Call, flag, require_dtype
from ._devices import DeviceLike
from ._expressions import Params, Tables, fold_arguments
from ._library import Function, lib
from ._operands import Array, Operand
from ._scalars import require_fit
from ._segments import Pieces, Segments
from ._types import FLOATS, I64, U64, UNSIGNED, from_dtypes


def _operator_names(op: str, count: int) -> list[str]:
    """For each field, the name of its built-in operator, or some other text."""
    names = [name.strip() for name in op.strip().removeprefix("(").removesuffix(")").split(",")]
    return names if len(names) == count else [op.strip()] * count


def fold_types(call: Call, items: Operand, op: str, dtype: Any) -> list[int]:
    """The types that are asked for, else those of the items, where sums and products of integers widen."""
    if dtype is not None:
        return from_dtypes(dtype, len(items.types))
    types = []
    for code, name in zip(items.types, _operator_names(op or "sum", len(items.types))):
        if name in ("sum", "prod") and code not in FLOATS and code != U64:
            code = U64 if code in UNSIGNED and call.home.framework.has_unsigned_sums else I64
        types.append(code)
    return types


def require_accumulator(output: Operand, init: Any, dtype: Any) -> None:
    """Refuses an `init` or a `dtype` that does not go with a fold into `output`."""
    require_dtype(output, dtype)
    if init is not None:
        require_fit("init", init, output.types)


def reduce(
    x: Array,
    op: str = "sum",
    init: Any = None,
    dtype: Any = None,
    *,
    axis: int | tuple[int, ...] | None = None,
    segments: Segments = None,
    reproducible: bool = False,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """Folds all of `x`, or each piece, with an associative `op`: a built-in one such as "max", or one over `a` and `b`.

    `init` is applied once, on the left: a number, a tuple of numbers, an expression, or an array of one item. Sums and
    products of integers are 64 bits wide unless `dtype` or `out` says otherwise. A `reproducible` sum of floats is
    exact, and rounded once. "min" and "max" of nothing need `init`, but an empty segment gives their identity.
    """
    with Call(device, stream) as call:
        items = call.read("x", x)
        pieces = Pieces(call, items, axis, segments, many_axes=True)
        if reproducible and pieces.segments:
            raise ValueError("`reproducible` needs a sum of one piece; omit it, or `axis` and `segments`")
        fields = fold_arguments(call, op, init, params, tables, items.types)
        if pieces.length == 0 and init is None and {"min", "max"} & {*_operator_names(op, len(items.types))}:
            raise ValueError(f'`x` has no items for "{op}" to choose from; pass `init`')
        options = _structs.reduce_options(segments=pieces.segments, reproducible=bool(reproducible), **fields)
        target = call.output(out, pieces.shape(out), fold_types(call, items, op, dtype), items.is_tuple)
        require_accumulator(target, init, dtype)
        call.run(
            lib.gpuprim_reduce,
            call.array(items, pieces.axes),
            call.array(target),
            byref(options),
            may_meet_bad_data=pieces.may_be_bad,
        )
        return pieces.result(target.result())


def scan(
    x: Array,
    op: str = "sum",
    exclusive: bool = False,
    init: Any = None,
    dtype: Any = None,
    *,
    total: bool = False,
    axis: int | None = None,
    segments: Segments = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """For each item, the fold of those up to it, or if `exclusive` of those before it, by the rules of `reduce`.

    With no `axis`, `x` is flattened. With `total`, an exclusive scan ends with the fold of all the items, so that
    counts become offsets.
    """
    with Call(device, stream) as call:
        items = call.read("x", x)
        pieces = Pieces(call, items, axis, segments)
        if total and (not exclusive or pieces.segments):
            raise ValueError("`total` needs an exclusive scan of one piece; omit it, or `axis` and `segments`")
        fields = fold_arguments(call, op, init, params, tables, items.types)
        options = _structs.scan_options(exclusive=flag("exclusive", exclusive), segments=pieces.segments, **fields)
        shape = items.shape if pieces.segments else (items.size + bool(total),)
        target = call.output(out, shape, fold_types(call, items, op, dtype), items.is_tuple)
        require_accumulator(target, init, dtype)
        source = call.array(items, pieces.axes)
        pieces.fill_gaps(target, source)
        call.run(
            lib.gpuprim_scan,
            source,
            call.array(target, pieces.axes),
            byref(options),
            may_meet_bad_data=pieces.may_be_bad,
        )
        return target.result()


def _winner(
    function: Function, call: Call, x: Array, axis: int | None, segments: Segments, array_indices: bool, out: Array
) -> Array:
    with call:
        items = call.read("x", x)
        pieces = Pieces(call, items, axis, segments)
        if pieces.length == 0:
            raise ValueError("`x` has no items to choose from")
        index = call.output(out, pieces.shape(out))
        options = _structs.arg_options(segments=pieces.segments, array_indices=pieces.array_indices(array_indices))
        call.run(
            function,
            call.array(items, pieces.axes),
            None,
            call.array(index),
            byref(options),
            may_meet_bad_data=pieces.may_be_bad,
        )
        return pieces.result(index.result())


def argmin(
    x: Array,
    *,
    axis: int | None = None,
    segments: Segments = None,
    array_indices: bool = False,
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """The index of the first smallest item of `x`, or of each piece. A NaN wins, and an empty segment gives -1."""
    return _winner(lib.gpuprim_argmin, Call(device, stream), x, axis, segments, array_indices, out)


def argmax(
    x: Array,
    *,
    axis: int | None = None,
    segments: Segments = None,
    array_indices: bool = False,
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """The index of the first largest item of `x`, or of each piece. A NaN wins, and an empty segment gives -1."""
    return _winner(lib.gpuprim_argmax, Call(device, stream), x, axis, segments, array_indices, out)

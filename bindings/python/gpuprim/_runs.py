"""Primitives on runs of equal neighbours. They read an input of any shape in row-major order."""

from __future__ import annotations

from ctypes import byref
from typing import Any

from . import _structs
from ._call import Call, require_shape
from ._counts import Counted, HostCounts
from ._devices import DeviceLike
from ._expressions import Params, Tables, arguments, fold_arguments, repeated
from ._folds import fold_types, require_accumulator
from ._library import lib, text
from ._operands import Array, Operand
from ._types import I64


def unique_consecutive(
    x: Array,
    *,
    values: Array = None,
    return_index: bool = False,
    equal: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """The first item of each run; then, if they are asked for, its entry of `values` and its index.

    `equal` tells whether item `b` continues the run of `a`, the item before it. With `out`, the call does not wait,
    and returns the count.
    """
    with Call(device, stream) as call:
        keys = call.read("x", x)
        fields = arguments(call, params, tables, keys.types)
        kinds: list[Operand | list[int]] = [keys]
        if values is not None:
            carried = call.read("values", values, movable=True)
            require_shape("values", carried, keys.shape)
            fields["values"] = call.array(carried)
            kinds.append(carried)
        results = Counted(call, out, keys.size, [*kinds, [I64]] if return_index else kinds)
        options = _structs.unique_options(
            equal=text("equal", equal),
            unique_values=None if values is None else results.arrays[1],
            indices=results.arrays[-1] if return_index else None,
            **fields,
        )
        function = lib.gpuprim_unique_consecutive
        return results.run(function, call.array(keys), results.arrays[0], results.count, byref(options))


def run_length_encode(
    x: Array,
    *,
    equal: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: tuple[Array, Array] | None = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """The first item and the length of each run, as (values, counts).

    `equal` and `out` are as in `unique_consecutive`.
    """
    with Call(device, stream) as call:
        keys = call.read("x", x)
        options = _structs.run_length_options(equal=text("equal", equal), **arguments(call, params, tables, keys.types))
        results = Counted(call, out, keys.size, [keys, [I64]])
        function = lib.gpuprim_run_length_encode
        return results.run(function, call.array(keys), *results.arrays, results.count, byref(options))


def reduce_by_key(
    keys: Array,
    values: Array,
    op: str = "sum",
    init: Any = None,
    dtype: Any = None,
    *,
    equal: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: tuple[Array, Array] | None = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """The first key of each run, and the fold of its values by the rules of `reduce`, as (keys, values).

    `equal` and `out` are as in `unique_consecutive`.
    """
    with Call(device, stream) as call:
        heads, items = call.read("keys", keys), call.read("values", values)
        require_shape("values", items, heads.shape)
        # `equal` reads the same params as `op`.
        fields = fold_arguments(call, op, init, params, tables, items.types + (heads.types if equal else []))
        options = _structs.reduce_by_key_options(equal=text("equal", equal), **fields)
        results = Counted(call, out, heads.size, [heads, fold_types(call, items, op, dtype)])
        require_accumulator(results.outputs[1], init, dtype)
        inputs = call.array(heads), call.array(items)
        return results.run(lib.gpuprim_reduce_by_key, *inputs, *results.arrays, results.count, byref(options))


def expand(
    x: Array,
    lengths: int | Array,
    *,
    return_index: bool = False,
    return_rank: bool = False,
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """Repeats `x[i]` `lengths[i]` times, as numpy.repeat does, which undoes `run_length_encode`.

    If they are asked for, each result's `i` follows, and then which repeat it is. With `out`, the call does not wait,
    and returns the count.
    """
    with Call(device, stream) as call:
        items, repeats = call.read("x", x, movable=True), call.read("lengths", lengths, integers=True)
        if repeats.shape:
            require_shape("lengths", repeats, items.shape)
        counts = call.array(repeats) if repeats.shape else repeated(call, repeats, items.size)
        total = HostCounts(call)
        if out is None:
            call.run(lib.gpuprim_expand, None, counts, None, total.array, None, may_meet_bad_data=True)
        kinds: list[Operand | list[int]] = [items]
        kinds += [[I64] for wanted in (return_index, return_rank) if wanted]
        results = Counted(call, out, total.values[0], kinds)
        options = _structs.expand_options(
            indices=results.arrays[1] if return_index else None, ranks=results.arrays[-1] if return_rank else None
        )
        function = lib.gpuprim_expand
        return results.run(function, call.array(items), counts, results.arrays[0], results.count, byref(options))

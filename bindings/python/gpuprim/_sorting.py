"""The sorts, top-k, nth and shuffle."""

from __future__ import annotations

import os
from ctypes import byref
from typing import Any

import numpy as np

from . import _structs
from ._call import Call, flag, require_shape, require_vector, split_out, unsigned
from ._devices import DeviceLike
from ._elementwise import position
from ._expressions import Directions, Params, Tables, order_arguments
from ._library import lib
from ._operands import Array, Operand
from ._segments import Pieces, Segments


class _Sort:
    """What the three sorts share."""

    def __init__(self, call: Call, keys: Operand, axis: int | None, segments: Segments, bits: tuple[int, int] | None):
        self._call = call
        self.pieces = Pieces(call, keys, axis, segments)
        self.shape = (keys.size,) if axis is None else keys.shape
        self._keys = call.array(keys, self.pieces.axes)
        self._bits = {}
        if bits is not None:
            begin, end = (unsigned("bits", bit, 32) for bit in bits)
            if begin >= end:
                raise ValueError(f"`bits` is {bits}, which has no bits; pass (begin, end) with begin below end")
            self._bits = {"begin_bit": begin, "end_bit": end}

    def output(self, output: Operand, source: int | None) -> int:
        """The library's array for an output that is moved from `source`, or else has indices."""
        self.pieces.fill_gaps(output, source)
        return self._call.array(output, self.pieces.axes)

    def run(self, sorted_keys: Operand | None, **fields: Any) -> None:
        """Sorts, with these options besides the shared ones."""
        options = _structs.sort_options(segments=self.pieces.segments, **self._bits, **fields)
        target = None if sorted_keys is None else self.output(sorted_keys, self._keys)
        self._call.run(lib.gpuprim_sort, self._keys, target, byref(options), may_meet_bad_data=self.pieces.may_be_bad)


def sort(
    x: Array,
    descending: Directions = False,
    *,
    axis: int | None = -1,
    segments: Segments = None,
    less: str | None = None,
    bits: tuple[int, int] | None = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """A stable sort, in either direction. NaNs are the largest items, and `out=x` sorts in place.

    A zip is sorted by its first array first, and `descending` may have a flag for each. `less` is a comparator over
    `a` and `b`. `bits=(begin, end)` compares only those bits of integers.
    """
    with Call(device, stream) as call:
        keys = call.read("x", x)
        job = _Sort(call, keys, axis, segments, bits)
        order = order_arguments(call, descending, less, params, tables, keys.types)
        target = call.output_like(out, keys, job.shape)
        job.run(target, **order)
        return target.result()


def argsort(
    x: Array,
    descending: Directions = False,
    *,
    axis: int | None = -1,
    segments: Segments = None,
    array_indices: bool = False,
    less: str | None = None,
    bits: tuple[int, int] | None = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """The indices that put `x` in the order of `sort`."""
    with Call(device, stream) as call:
        keys = call.read("x", x)
        job = _Sort(call, keys, axis, segments, bits)
        order = order_arguments(call, descending, less, params, tables, keys.types)
        target = call.output(out, job.shape)
        job.run(None, indices=job.output(target, None), array_indices=job.pieces.array_indices(array_indices), **order)
        return target.result()


def sort_by_key(
    keys: Array,
    values: Array,
    descending: Directions = False,
    *,
    axis: int | None = -1,
    segments: Segments = None,
    less: str | None = None,
    bits: tuple[int, int] | None = None,
    params: Params = (),
    tables: Tables = (),
    out: tuple[Array, Array] | None = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> tuple[Array, Array]:
    """Sorts `keys` as `sort` does, and moves `values`, of the same shape, with them. Returns (keys, values)."""
    with Call(device, stream) as call:
        items, carried = call.read("keys", keys), call.read("values", values, movable=True)
        require_shape("values", carried, items.shape)
        job = _Sort(call, items, axis, segments, bits)
        order = order_arguments(call, descending, less, params, tables, items.types)
        out_keys, out_values = split_out(out)
        sorted_keys = call.output_like(out_keys, items, job.shape)
        sorted_values = call.output_like(out_values, carried, job.shape)
        source = call.array(carried, job.pieces.axes)
        job.run(sorted_keys, values=source, sorted_values=job.output(sorted_values, source), **order)
        return sorted_keys.result(), sorted_values.result()


def top_k(
    x: Array,
    k: int,
    largest: bool = True,
    *,
    axis: int | None = -1,
    segments: Segments = None,
    array_indices: bool = False,
    out: tuple[Array, Array] | None = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """The first `k` items of a stable sort, in order. Returns (values, indices).

    With `segments` both have a row for each, which ends in zeros and -1 where the segment is too short.
    """
    with Call(device, stream) as call:
        items, k = call.read("x", x), unsigned("k", k)
        pieces = Pieces(call, items, axis, segments)
        if pieces.length is not None and k > pieces.length:
            raise ValueError(f"`k` is {k}, but there are only {pieces.length} items to choose from")
        out_values, out_indices = split_out(out)
        others = pieces.shape(out_indices)
        at = pieces.axes[0] if pieces.axes and segments is None else len(others)
        shape = (*others[:at], k, *others[at:])
        values, indices = call.output_like(out_values, items, shape), call.output(out_indices, shape)
        options = _structs.top_k_options(
            smallest=not flag("largest", largest),
            segments=pieces.segments,
            array_indices=pieces.array_indices(array_indices),
        )
        call.run(
            lib.gpuprim_top_k,
            call.array(items, pieces.axes),
            k,
            call.array(values, (at,)),
            call.array(indices, (at,)),
            byref(options),
            may_meet_bad_data=pieces.may_be_bad,
        )
        return pieces.result((values.result(), indices.result()))


def nth(
    x: Array,
    k: int | Array,
    descending: bool = False,
    *,
    out: tuple[Array, Array] | None = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> tuple[Array, Array]:
    """Item `k` of a stable sort of all of `x`, without sorting. Returns (value, index).

    `k` may be an array of one integer, which is read when the work runs; if there is no such item, the result is then
    (0, -1).
    """
    with Call(device, stream) as call:
        items = call.read("x", x)
        rank = None if isinstance(k, (int, np.integer)) else call.read("k", k)
        out_value, out_index = split_out(out)
        value, index = call.output_like(out_value, items, ()), call.output(out_index, ())
        options = _structs.nth_options(descending=flag("descending", descending), rank=call.optional(rank))
        place = 0 if rank else position("k", int(k), items)
        call.run(lib.gpuprim_nth, call.array(items), place, call.array(value), call.array(index), byref(options))
        return value.result(), index.result()


def shuffle(
    x: Array, seed: int | None = None, *, out: Array = None, device: DeviceLike = None, stream: Any = None
) -> Array:
    """The items of a one-dimensional `x` in a random order, which depends only on `seed` and on their number."""
    with Call(device, stream) as call:
        items = call.read("x", x, movable=True)
        require_vector("x", items)
        target = call.output_like(out, items)
        seed = int.from_bytes(os.urandom(8), "little") if seed is None else unsigned("seed", seed)
        call.run(lib.gpuprim_shuffle, call.array(items), call.array(target), byref(_structs.shuffle_options(seed=seed)))
        return target.result()

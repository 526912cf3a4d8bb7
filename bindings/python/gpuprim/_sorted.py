"""Merge, the set operations and the searches, all on sorted arrays."""

from __future__ import annotations

from ctypes import byref
from typing import Any, Literal

from . import _structs
from ._call import Call, require_same_blocks, require_shape, require_vector, split_out
from ._counts import Counted
from ._devices import DeviceLike
from ._expressions import Directions, Params, Tables, cast, order_arguments, types_of
from ._library import Function, lib
from ._operands import Array, Operand
from ._types import NAMES, record

_MERGE, _UNION, _INTERSECTION, _DIFFERENCE, _SYMMETRIC_DIFFERENCE = range(5)

# `descending`, `less`, `params` and `tables`.
_Order = tuple[Directions, Any, Params, Tables]


def _promote(call: Call, a: Operand, b: Operand) -> tuple[int, int, list[int]]:
    """Both arrays in the type that NumPy would give them together, and that type's fields."""
    first, second = call.array(a), call.array(b)
    if a.types == b.types or len(a.types) != len(b.types) or a.types[0] not in NAMES or b.types[0] not in NAMES:
        return first, second, a.types
    types = []
    for fields in zip(a.types, b.types):
        both = call.view(lib.gpuprim_array_placeholder, record(fields), 1)
        types += types_of(call.view(lib.gpuprim_array_map, both, b"i > 0 ? x.0 : x.1", None))
    return cast(call, first, record(types)), cast(call, second, record(types)), types


def _combine(operation: int, call: Call, a: Array, b: Array, values: Any, order: _Order, out: Any) -> Any:
    with call:
        first, second = call.read("a", a), call.read("b", b)
        require_vector("a", first)
        require_vector("b", second)
        a_keys, b_keys, types = _promote(call, first, second)
        fields = order_arguments(call, *order, types)
        kinds = [first if types == first.types else types]
        if values is not None:
            if not isinstance(values, (tuple, list)) or len(values) != 2:
                raise TypeError("`values` must be a pair: the values of `a`, and those of `b`")
            of_a, of_b = (call.read(f"values[{k}]", values[k], movable=True) for k in (0, 1))
            require_shape("values[0]", of_a, first.shape)
            require_shape("values[1]", of_b, second.shape)
            require_same_blocks("values[1]", of_b, of_a)
            fields["a_values"], fields["b_values"], types = _promote(call, of_a, of_b)
            kinds.append(of_a if types == of_a.types else types)

        most = first.size + (0 if operation in (_INTERSECTION, _DIFFERENCE) else second.size)
        if operation != _MERGE:
            results = Counted(call, out, most, kinds)
            options = _structs.merge_options(out_values=results.arrays[1] if kinds[1:] else None, **fields)
            function = lib.gpuprim_set_operation
            return results.run(function, operation, a_keys, b_keys, results.arrays[0], results.count, byref(options))

        outputs = [
            call.output_like(each, kind, (most,)) if isinstance(kind, Operand) else call.output(each, (most,), kind)
            for each, kind in zip(split_out(out) if kinds[1:] else [out], kinds)
        ]
        options = _structs.merge_options(out_values=call.array(outputs[1]) if kinds[1:] else None, **fields)
        call.run(lib.gpuprim_merge, a_keys, b_keys, call.array(outputs[0]), byref(options))
        return tuple(output.result() for output in outputs) if kinds[1:] else outputs[0].result()


def merge(
    a: Array,
    b: Array,
    *,
    values: tuple[Array, Array] | None = None,
    descending: Directions = False,
    less: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """Merges two sorted arrays. Of equal keys, those of `a` come first.

    `descending` or `less` says how they were sorted. With `values=(of_a, of_b)`, which move with the keys, the result
    is (keys, values).
    """
    return _combine(_MERGE, Call(device, stream), a, b, values, (descending, less, params, tables), out)


def set_union(
    a: Array,
    b: Array,
    *,
    values: tuple[Array, Array] | None = None,
    descending: Directions = False,
    less: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """Of a key that `a` has m times and `b` n times, the m of `a` and the last n - m of `b`.

    The arguments are those of `merge`. With `out`, the call does not wait, and returns the count.
    """
    return _combine(_UNION, Call(device, stream), a, b, values, (descending, less, params, tables), out)


def set_intersection(
    a: Array,
    b: Array,
    *,
    values: tuple[Array, Array] | None = None,
    descending: Directions = False,
    less: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """Of a key that `a` has m times and `b` n times, the first min(m, n) of `a`. See `set_union`."""
    return _combine(_INTERSECTION, Call(device, stream), a, b, values, (descending, less, params, tables), out)


def set_difference(
    a: Array,
    b: Array,
    *,
    values: tuple[Array, Array] | None = None,
    descending: Directions = False,
    less: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """Of a key that `a` has m times and `b` n times, the last m - n of `a`. See `set_union`."""
    return _combine(_DIFFERENCE, Call(device, stream), a, b, values, (descending, less, params, tables), out)


def set_symmetric_difference(
    a: Array,
    b: Array,
    *,
    values: tuple[Array, Array] | None = None,
    descending: Directions = False,
    less: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """Of a key that `a` has m times and `b` n times, the last m - n of `a` or n - m of `b`. See `set_union`."""
    return _combine(_SYMMETRIC_DIFFERENCE, Call(device, stream), a, b, values, (descending, less, params, tables), out)


def _search(function: Function, call: Call, sorted: Array, queries: Array, order: _Order, outs: Any) -> list[Array]:
    with call:
        keys, wanted = call.read("sorted", sorted), call.read("queries", queries)
        require_vector("sorted", keys)
        *inputs, types = _promote(call, keys, wanted)
        options = _structs.search_options(**order_arguments(call, *order, types))
        bounds = [call.output(out, wanted.shape) for out in outs]
        call.run(function, *inputs, *map(call.array, bounds), byref(options))
        return [bound.result() for bound in bounds]


def searchsorted(
    sorted: Array,
    queries: Array,
    side: Literal["left", "right"] = "left",
    *,
    descending: Directions = False,
    less: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """For each query, how many keys of `sorted` come before it ("left"), or do not come after it ("right").

    `descending` or `less` says how the keys were sorted.
    """
    if side not in ("left", "right"):
        raise ValueError(f'`side` is {side!r}; pass "left" or "right"')
    function = lib.gpuprim_lower_bound if side == "left" else lib.gpuprim_upper_bound
    return _search(function, Call(device, stream), sorted, queries, (descending, less, params, tables), [out])[0]


def equal_range(
    sorted: Array,
    queries: Array,
    *,
    descending: Directions = False,
    less: str | None = None,
    params: Params = (),
    tables: Tables = (),
    out: tuple[Array, Array] | None = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> tuple[Array, Array]:
    """Both sides of `searchsorted` in one pass, as (left, right)."""
    order = descending, less, params, tables
    left, right = _search(lib.gpuprim_equal_range, Call(device, stream), sorted, queries, order, split_out(out))
    return left, right

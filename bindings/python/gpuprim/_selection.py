"""Select, partition and find. They read an input of any shape in row-major order."""

from __future__ import annotations

from ctypes import byref
from itertools import accumulate
from typing import Any

from . import _structs
from ._call import Call, require_shape
from ._counts import Counted, HostCounts, count_array
from ._devices import DeviceLike
from ._expressions import Params, Tables, arguments
from ._library import lib, text
from ._operands import Array, Operand
from ._types import I64


def _read(call: Call, x: Array, predicate: Any, params: Params, tables: Tables) -> tuple[Operand, dict[str, Any]]:
    """The input, and the options' fields for its test, which is an expression or an array of flags."""
    has_flags = predicate is not None and not isinstance(predicate, str) and not callable(predicate)
    items = call.read("x", x, movable=has_flags)
    fields = arguments(call, params, tables, items.types)
    if has_flags:
        flags = call.read("predicate", predicate)
        require_shape("predicate", flags, items.shape)
        return items, {"flags": call.array(flags), **fields}
    return items, {"predicate": text("predicate", predicate), **fields}


def select(
    x: Array,
    predicate: str | Array = None,
    *,
    return_index: bool = False,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """The items that pass, in order; with `return_index`, (values, indices).

    `predicate` is an expression over `x` and `i`, or an array of flags. By default, items that are not zero pass. With
    `out`, the call does not wait, and returns the count.
    """
    with Call(device, stream) as call:
        items, fields = _read(call, x, predicate, params, tables)
        results = Counted(call, out, items.size, [items, [I64]] if return_index else [items])
        options = _structs.select_options(indices=results.arrays[1] if return_index else None, **fields)
        return results.run(lib.gpuprim_select, call.array(items), results.arrays[0], results.count, byref(options))


def partition(
    x: Array,
    predicate: str | Array = None,
    second_predicate: str | None = None,
    *,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Any:
    """Splits `x`, in order, by a test as in `select`. Returns (passed, rest), or (passed, second, rest).

    The second part has the items that pass only `second_predicate`. With `out`, which gets one part after another, the
    call does not wait, and returns an array of the parts' sizes.
    """
    with Call(device, stream) as call:
        items, fields = _read(call, x, predicate, params, tables)
        options = _structs.partition_options(second_predicate=text("second_predicate", second_predicate), **fields)
        parts = 2 if second_predicate is None else 3
        target = call.output_like(out, items, (items.size,))
        if out is not None:
            counts = call.new((parts,), [I64])
            call.run(lib.gpuprim_partition, call.array(items), call.array(target), call.array(counts), byref(options))
            return count_array(counts)
        sizes = HostCounts(call, parts)
        call.run(lib.gpuprim_partition, call.array(items), call.array(target), sizes.array, byref(options))
        ends = list(accumulate(sizes.values))
        return tuple(map(target.slice, [0, *ends], ends))


def find(
    x: Array,
    predicate: str | None = None,
    *,
    params: Params = (),
    tables: Tables = (),
    out: Array = None,
    device: DeviceLike = None,
    stream: Any = None,
) -> Array:
    """The index of the first item that passes `predicate`, by default of the first that is not zero; or -1."""
    with Call(device, stream) as call:
        items = call.read("x", x)
        fields = arguments(call, params, tables, items.types)
        index = call.output(out, ())
        options = _structs.find_options(predicate=text("predicate", predicate), **fields)
        call.run(lib.gpuprim_find, call.array(items), call.array(index), byref(options))
        return index.result()

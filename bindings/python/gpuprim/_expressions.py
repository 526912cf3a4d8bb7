"""What expressions read, and the types that they give."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref
from typing import Any, Union

import numpy as np

from . import _structs
from ._call import Call, flag
from ._library import lib, raise_on, text
from ._operands import Array, Operand
from ._scalars import literal, scalar
from ._types import fields_of

Params = Sequence[Union[bool, int, float, np.generic]]
Tables = Sequence[Array]
Directions = Union[bool, Sequence[bool]]


def arguments(call: Call, params: Params, tables: Tables, beside: Sequence[int]) -> dict[str, Any]:
    """The options' fields for p0, p1, ... and t0, t1, .... Python numbers follow the types `beside`, if all are one."""
    if not isinstance(params, (list, tuple)) or not isinstance(tables, (list, tuple)):
        raise TypeError("`params` and `tables` must be lists or tuples, as in params=[0.5] or tables=[weights]")
    fields: dict[str, Any] = {}
    if params:
        code = beside[0] if len(set(beside)) == 1 else 0
        scalars = [scalar("params", value, code) for value in params]
        fields.update(params=(_structs.Scalar * len(scalars))(*scalars), param_count=len(scalars))
    if tables:
        operands = [call.read(f"tables[{k}]", table, movable=True) for k, table in enumerate(tables)]
        fields.update(tables=call.array_list(operands), table_count=len(operands))
    return fields


def fold_arguments(
    call: Call, op: str, init: Any, params: Params, tables: Tables, beside: Sequence[int]
) -> dict[str, Any]:
    """The same, with `op` and `init`. An `init` that is an array becomes the last table."""
    start = init if init is None or isinstance(init, str) else literal(init)
    if start is None and init is not None:
        if call.read("init", init).size != 1:
            raise ValueError("`init` must be a number, a tuple of numbers, an expression, or an array of one item")
        start = f"t{len(tables)}[0]"
        tables = [*tables, init] if isinstance(tables, (list, tuple)) else tables
    return {"op": text("op", op), "init": text("init", start), **arguments(call, params, tables, beside)}


def order_arguments(
    call: Call, descending: Directions, less: str | None, params: Params, tables: Tables, types: Sequence[int]
) -> dict[str, Any]:
    """The same, with the order of keys that have these fields."""
    fields = arguments(call, params, tables, types)
    if less is not None:
        fields["less"] = text("less", less)
    if not isinstance(descending, (list, tuple)):
        fields["descending"] = flag("descending", descending)
    elif len(descending) == len(types):
        fields["descending_fields"] = sum(flag("descending", down) << field for field, down in enumerate(descending))
    else:
        raise ValueError(f"`descending` has {len(descending)} flags, but the keys have {len(types)} fields")
    return fields


def types_of(array: int) -> list[int]:
    """The fields of one of the library's arrays."""
    info = _structs.array_info()
    raise_on(lib.gpuprim_array_get_info(array, byref(info)))
    return fields_of(info.type)


def cast(call: Call, array: int, code: int) -> int:
    """A view of an array's items in another type."""
    return call.view(lib.gpuprim_array_map, array, b"x", byref(_structs.map_options(type=code)))


def repeated(call: Call, operand: Operand, length: int) -> int:
    """A view that has the one item of `operand`, `length` times."""
    options = _structs.map_options(tables=call.array_list([operand]), table_count=1)
    return call.view(lib.gpuprim_array_generate, length, b"t0[0]", byref(options))

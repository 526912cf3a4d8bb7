"""Parallel primitives for GPUs and CPUs: sort, scan, reduce, select, top-k and their kin.

The functions take arrays of NumPy, PyTorch, CuPy or any library with DLPack, work where those live, and return the same
kind. A tuple of arrays is one array of records. Operators and predicates are C-like texts, such as "x > p0".

Keywords that many functions share:

    axis      works along one axis; None flattens the input
    segments  works on each piece of a one-dimensional input: an array of offsets, or Rows, Ranges or Runs
    array_indices  counts indices from the input's start, not from the segment's
    params    the numbers p0, p1, ... of expressions
    tables    the arrays t0[...], t1[...], ... of expressions
    out       receives the result, or is a tuple with an array for each result
    device    where work on host arrays runs, such as "cpu" or "cuda:1"
    stream    takes the place of the framework's current stream
"""

from __future__ import annotations

from ._devices import Device, devices
from ._elementwise import adjacent_difference, copy, iter_swap, scatter, swap_ranges, transform
from ._errors import (
    ArgumentError,
    CompileError,
    DataError,
    DeviceError,
    Error,
    ExpressionError,
    InternalError,
    NoDeviceError,
    OutOfMemoryError,
    UnsupportedError,
)
from ._folds import argmax, argmin, reduce, scan
from ._histogram import bincount, histogram
from ._library import lib as _lib
from ._pool import PoolInfo, pool_info, set_pool_limit
from ._runs import expand, reduce_by_key, run_length_encode, unique_consecutive
from ._segments import Ranges, Rows, Runs
from ._selection import find, partition, select
from ._sorted import (
    equal_range,
    merge,
    searchsorted,
    set_difference,
    set_intersection,
    set_symmetric_difference,
    set_union,
)
from ._sorting import argsort, nth, shuffle, sort, sort_by_key, top_k
from ._streams import check, trim

__version__: str = _lib.gpuprim_version().decode()

__all__ = [
    "ArgumentError",
    "CompileError",
    "DataError",
    "Device",
    "DeviceError",
    "Error",
    "ExpressionError",
    "InternalError",
    "NoDeviceError",
    "OutOfMemoryError",
    "PoolInfo",
    "Ranges",
    "Rows",
    "Runs",
    "UnsupportedError",
    "adjacent_difference",
    "argmax",
    "argmin",
    "argsort",
    "bincount",
    "check",
    "copy",
    "devices",
    "equal_range",
    "expand",
    "find",
    "histogram",
    "iter_swap",
    "merge",
    "nth",
    "partition",
    "pool_info",
    "reduce",
    "reduce_by_key",
    "run_length_encode",
    "scan",
    "scatter",
    "searchsorted",
    "select",
    "set_difference",
    "set_intersection",
    "set_pool_limit",
    "set_symmetric_difference",
    "set_union",
    "shuffle",
    "sort",
    "sort_by_key",
    "swap_ranges",
    "top_k",
    "transform",
    "trim",
    "unique_consecutive",
]

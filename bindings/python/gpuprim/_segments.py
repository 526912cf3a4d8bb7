"""The ways to cut an input into pieces: `axis`, and the four forms of `segments`."""

from __future__ import annotations

import math
from ctypes import byref
from dataclasses import dataclass
from typing import Any, Union

from numpy.exceptions import AxisError

from . import _structs
from ._call import Call, integer, require_shape, require_vector, unsigned
from ._counts import HostCounts, count_array
from ._expressions import Params, Tables, arguments
from ._frameworks import Shape
from ._library import lib, make, text
from ._operands import Array, Operand
from ._types import I64


@dataclass(frozen=True)
class Rows:
    """Segments of one length, which divides the input's."""

    length: int


@dataclass(frozen=True, eq=False)
class Ranges:
    """Segment s is items `begins[s]` to `ends[s]`. Segments may leave gaps, and overlap if they are only read."""

    begins: Array
    ends: Array


@dataclass(frozen=True, eq=False)
class Runs:
    """Each run of equal neighbours in `keys` is a segment. `equal` tells whether key `b` continues the run of `a`."""

    keys: Array
    equal: str | None = None
    params: Params = ()
    tables: Tables = ()


Segments = Union[Rows, Ranges, Runs, Array, None]
"""One of the classes above, or an array of offsets."""


def _checked_axes(given: tuple[Any, ...], rank: int) -> Shape:
    axes: list[int] = []
    for each in given:
        axis = integer("axis", each)
        if not -rank <= axis < rank:
            raise AxisError(axis, rank)
        if axis % rank in axes:
            raise ValueError(f"`axis` is {given}, which names an axis twice")
        axes.append(axis % rank)
    return tuple(sorted(axes))


class Pieces:
    """How one call cuts its input."""

    __slots__ = ("_call", "_count", "_runs", "_shape", "axes", "has_gaps", "length", "segments")

    def __init__(
        self, call: Call, items: Operand, axis: int | Shape | None, segments: Segments, many_axes: bool = False
    ) -> None:
        self._call = call
        self._shape: Shape = ()
        self._runs: tuple[int, Any] | None = None
        self._count: Operand | None = None
        self.axes: Shape = ()
        """The axes that go last in the library's arrays."""
        self.length: int | None = None
        """That of every piece, unless there are `segments`."""
        self.has_gaps = False
        """Whether items may be in no piece; the data may then be bad, too."""
        if segments is not None:
            require_vector("x", items)
        if axis is not None:
            self.axes = _checked_axes(axis if many_axes and isinstance(axis, tuple) else (axis,), len(items.shape))
        if segments is not None:
            call.segments = self._cut(items, segments)
        elif axis is None or len(self.axes) == len(items.shape):
            self.length = items.size
        else:
            self.length = math.prod([items.shape[each] for each in self.axes])
            self._shape = tuple([extent for each, extent in enumerate(items.shape) if each not in self.axes])
            call.segments = make(lib.gpuprim_segments_rows, math.prod(self._shape), self.length)
        self.segments = call.segments

    def _cut(self, items: Operand, segments: Segments) -> int:
        call = self._call
        if isinstance(segments, Rows):
            length = unsigned("Rows.length", segments.length)
            if length == 0 or items.size % length:
                raise ValueError(f"`segments` has rows of {length} items, which do not divide the input's {items.size}")
            self._shape = (items.size // length,)
            return make(lib.gpuprim_segments_rows, self._shape[0], length)
        if isinstance(segments, Runs):
            keys = call.read("Runs.keys", segments.keys)
            require_shape("Runs.keys", keys, items.shape)
            fields = {
                "equal": text("equal", segments.equal),
                **arguments(call, segments.params, segments.tables, keys.types),
            }
            self._runs = call.array(keys), fields
            return make(lib.gpuprim_segments_runs, self._runs[0], byref(_structs.runs_options(**fields)))
        self.has_gaps = True
        if isinstance(segments, Ranges):
            begins, ends = self._bounds("Ranges.begins", segments.begins), self._bounds("Ranges.ends", segments.ends)
            self._shape = begins.shape
            return make(lib.gpuprim_segments_ranges, call.array(begins), call.array(ends))
        offsets = self._bounds("segments", segments)
        self._shape = (max(offsets.size - 1, 0),)
        return make(lib.gpuprim_segments_offsets, call.array(offsets))

    def _bounds(self, name: str, value: Array) -> Operand:
        bounds = self._call.read(name, value, integers=True)
        require_vector(name, bounds)
        return bounds

    @property
    def may_be_bad(self) -> bool:
        """Whether the work may find bad offsets, or more runs than there is room for."""
        return self.has_gaps or self._count is not None

    def array_indices(self, wanted: bool) -> bool:
        """The option that counts indices from the array's start, which means nothing along an axis."""
        if wanted and self.length is not None:
            raise ValueError("`array_indices` needs `segments`; omit it")
        return bool(wanted)

    def shape(self, out: Array) -> Shape:
        """That of a result for each piece. Runs are counted: on the host, or if there is an `out`, on the device."""
        if self._runs is None:
            return self._shape
        call, (keys, fields) = self._call, self._runs
        options = byref(_structs.unique_options(**fields))
        if out is None:
            counts = HostCounts(call)
            call.run(lib.gpuprim_unique_consecutive, keys, None, counts.array, options)
            return (counts.values[0],)
        room = call.write("out", out).shape[:1] or (1,)
        self._count = call.new((), [I64])
        call.run(lib.gpuprim_unique_consecutive, keys, None, call.array(self._count), options)
        return room

    def result(self, results: Any) -> Any:
        """`results`, or the count that stands for them when they went to an `out` of any length."""
        return results if self._count is None else count_array(self._count)

    def fill_gaps(self, output: Operand, source: int | None) -> None:
        """Defines the items of a new output that are in no piece: as those of `source`, or else as -1."""
        if self.has_gaps and output.given is None:
            options = _structs.transform_options(op=b"-1" if source is None else b"x")
            self._call.run(lib.gpuprim_transform, source, self._call.array(output), byref(options))

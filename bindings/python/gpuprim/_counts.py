"""Results whose number depends on the data."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import addressof, c_int64
from typing import Any

from ._call import Call, require_same_blocks, require_vector, split_out
from ._library import Function, lib
from ._operands import Array, Operand
from ._types import I64


class HostCounts:
    """Counts in host memory, which make the call that writes them wait."""

    def __init__(self, call: Call, length: int = 1) -> None:
        self.values = (c_int64 * length)()
        self.array = call.view(lib.gpuprim_array_wrap_host, addressof(self.values), I64, length)


def count_array(count: Operand) -> Array:
    """A count that has stayed where it was written. It is an array even for NumPy, which would make it a scalar."""
    return count.buffers[0].array


class Counted:
    """The outputs of a primitive that counts its results, and that count.

    Each of `kinds` is an input whose items are moved, or the types of an output. New outputs hold `most` items.
    """

    def __init__(self, call: Call, out: Any, most: int, kinds: Sequence[Operand | list[int]]) -> None:
        self._call = call
        self._count: Operand | HostCounts
        if out is None:
            self.outputs = [self._new(kind, most) for kind in kinds]
            self._count = HostCounts(call)
            self.count = self._count.array
        else:
            self.outputs = [call.write("out", each) for each in (split_out(out, len(kinds)) if kinds[1:] else [out])]
            for output, kind in zip(self.outputs, kinds):
                require_vector("out", output)
                if isinstance(kind, Operand):
                    require_same_blocks("out", output, kind)
            self._count = call.new((), [I64])
            self.count = call.array(self._count)
        self.arrays = [call.array(output) for output in self.outputs]

    def run(self, function: Function, *arguments: Any) -> Any:
        """Makes the call. Returns the count if the caller gave the outputs, else the results."""
        self._call.run(function, *arguments, may_meet_bad_data=isinstance(self._count, Operand))
        if isinstance(self._count, Operand):
            return count_array(self._count)
        results = [self._cut(output, self._count.values[0]) for output in self.outputs]
        return tuple(results) if results[1:] else results[0]

    def _new(self, kind: Operand | list[int], length: int) -> Operand:
        if isinstance(kind, Operand):
            return self._call.output_like(None, kind, (length,))
        return self._call.new((length,), kind)

    def _cut(self, output: Operand, count: int) -> Array:
        if count == output.size:
            return output.result()
        if 2 * count >= output.size:
            return output.slice(0, count)
        # A slice would keep all of the much larger output alive.
        call, exact = self._call, self._new(output, count)
        call.run(
            lib.gpuprim_copy, call.view(lib.gpuprim_array_slice, call.array(output), 0, count), call.array(exact), None
        )
        return exact.result()

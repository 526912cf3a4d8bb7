"""One call of a primitive: its operands, its stream, and the handles that it releases at its end."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from ctypes import c_void_p
from typing import Any

import numpy as np

from . import _streams
from ._devices import Device, DeviceLike, resolved
from ._frameworks import NUMPY, Buffer, Shape, framework_of
from ._library import Function, lib, make, raise_on
from ._operands import Array, Operand
from ._streams import Stream
from ._types import I64, MAX_FIELDS, NAMES, from_dtypes

_NUMBERS = (int, float, np.generic)


def integer(name: str, value: Any) -> int:
    """Checks an argument that must be an integer."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` is of type {type(value).__name__}; pass an integer") from None


def flag(name: str, value: Any) -> bool:
    """Checks a flag that stands where NumPy or PyTorch has the axis, so that a number there is not taken for one."""
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"`{name}` is {value!r}; pass True or False, and give an axis as `axis=`")
    return bool(value)


def unsigned(name: str, value: Any, bits: int = 64) -> int:
    """Checks an integer argument, which ctypes would silently wrap."""
    number = integer(name, value)
    if not 0 <= number < 1 << bits:
        raise ValueError(f"`{name}` is {number}; it must be from 0 to 2**{bits} - 1")
    return number


def require_shape(name: str, operand: Operand, shape: Shape) -> None:
    """Refuses an operand of another shape, even if it has as many items."""
    if operand.shape != shape:
        raise ValueError(f"`{name}` has shape {operand.shape}, but this call needs {shape}")


def require_vector(name: str, operand: Operand) -> None:
    """Refuses an operand that has not exactly one axis."""
    if len(operand.shape) != 1:
        raise ValueError(f"`{name}` has shape {operand.shape}, but this call needs one axis; flatten it")


def require_dtype(operand: Operand, dtype: Any) -> None:
    """Refuses an output of another type than `dtype`, since the library works in the output's."""
    if dtype is not None and operand.given is not None and from_dtypes(dtype, len(operand.types)) != operand.types:
        raise TypeError("`dtype` is not the type of `out`, in which the work is done; omit one of them")


class Call:
    """A context manager. Inputs are read first, since they decide the device and the kind of the results."""

    __slots__ = ("_device", "_home", "_native", "_others", "_stream", "_waits", "arrays", "operands", "segments")

    def __init__(self, device: DeviceLike, stream: Any) -> None:
        self._device = resolved(device)
        self._native = None if stream is None else _streams.native_of(stream)
        self._stream: Stream | None = None
        self._others: dict[Stream, Device] = {}
        self._home: Buffer | None = None
        self._waits = False
        self.operands: list[Operand] = []
        self.arrays: list[int] = []
        self.segments: int | None = None

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.segments is not None:
            lib.gpuprim_segments_release(self.segments)
        for handle in self.arrays:
            lib.gpuprim_array_release(handle)

    @property
    def home(self) -> Buffer:
        """The operand whose kind the results have: the first on a device, else the first that is not NumPy's."""
        assert self._home is not None
        return self._home

    def read(self, name: str, value: Array, *, movable: bool = False, integers: bool = False) -> Operand:
        """An input. A `movable` one is not computed on. `integers` gives an empty list its type."""
        if integers and isinstance(value, (list, tuple, range)) and not value:
            value = np.empty(0, np.int64)
        if isinstance(value, tuple) and not all(isinstance(item, _NUMBERS) for item in value):
            if len(value) > MAX_FIELDS:
                raise ValueError(f"`{name}` is a zip of {len(value)} arrays; a record has {MAX_FIELDS} fields at most")
            movable = movable and len(value) == 1
            buffers = [self._describe(f"{name}[{k}]", item, movable) for k, item in enumerate(value)]
            if any(buffer.shape != buffers[0].shape for buffer in buffers):
                raise ValueError(f"`{name}` is a zip of the shapes {[b.shape for b in buffers]}; they must be equal")
            operand = Operand(buffers, True, value)
        else:
            operand = Operand([self._describe(name, value, movable)], False, value)
        self.operands.append(operand)
        return operand

    def write(self, name: str, value: Array, shape: Shape | None = None) -> Operand:
        """An output of the caller's."""
        operand = self.read(name, value, movable=True)
        for buffer in operand.buffers:
            if buffer.read_only:
                raise ValueError(f"`{name}` {buffer.read_only}, so it cannot be written; pass a writable array")
            buffer.framework.mark_written(buffer.array)
        if shape is not None:
            require_shape(name, operand, shape)
        return operand

    def new(self, shape: Shape, types: Sequence[int], is_tuple: bool = False, beside: Buffer | None = None) -> Operand:
        """A new output."""
        beside = beside or self.home
        framework, device, native = beside.framework, beside.device, self._native
        if device is None or native is None:
            buffers = [framework.empty(beside, shape, code, native) for code in types]
        else:
            with framework.using_stream(device, native):
                buffers = [framework.empty(beside, shape, code, native) for code in types]
        operand = Operand(buffers, is_tuple or len(buffers) > 1)
        self.operands.append(operand)
        return operand

    def output(self, out: Array, shape: Shape, types: Sequence[int] = (I64,), is_tuple: bool = False) -> Operand:
        """`out` if there is one, else a new output; by default of indices."""
        return self.new(shape, types, is_tuple) if out is None else self.write("out", out, shape)

    def output_like(self, out: Array, source: Operand, shape: Shape | None = None) -> Operand:
        """The same, for items that are moved from `source`; by default of its shape."""
        shape = source.shape if shape is None else shape
        if out is not None:
            target = self.write("out", out, shape)
            require_same_blocks("out", target, source)
            return target
        # Only their own framework has a name for opaque items.
        return self.new(shape, source.types, source.is_tuple, None if source.types[0] in NAMES else source.buffers[0])

    def array(self, operand: Operand, last_axes: Shape = ()) -> int:
        """The library's array for an operand; see Operand.wrap."""
        return operand.wrap(self.arrays, last_axes)

    def optional(self, operand: Operand | None) -> int | None:
        """The same, or null."""
        return None if operand is None else operand.wrap(self.arrays, ())

    def view(self, function: Function, *arguments: Any) -> int:
        """An array that `function` makes."""
        self.arrays.append(make(function, *arguments))
        return self.arrays[-1]

    def array_list(self, operands: Sequence[Operand]) -> Any:
        """A C array of the library's arrays."""
        return (c_void_p * len(operands))(*map(self.array, operands))

    def run(self, function: Function, *arguments: Any, may_meet_bad_data: bool = False) -> None:
        """Calls a primitive on the stream. On host arrays, bad data is an error at once."""
        stream = self._stream
        if stream is None:
            if self._native is None:
                return self._run_on_default_stream(function, arguments, may_meet_bad_data)
            if self._device is None:
                raise ValueError("`stream` is given but no array is on a device; pass its `device` too")
            stream, self._waits = _streams.wrapped(self._device, self._native), True
            self._stream = stream
        for other, device in self._others.items():
            stream.wait_for(other, device)
        with stream.lock:
            raise_on(function(stream.handle, *arguments))
            if self._waits:
                raise_on(lib.gpuprim_stream_synchronize(stream.handle))
        for other in self._others:
            assert self._device is not None
            other.wait_for(stream, self._device)

    def _run_on_default_stream(self, function: Function, arguments: Sequence[Any], may_meet_bad_data: bool) -> None:
        handle = None if self._device is None else make(lib.gpuprim_stream_default, self._device._handle)
        if not may_meet_bad_data:
            return raise_on(function(handle, *arguments))
        # Threads share the status word, so without the lock one could get another's error.
        with _streams.ANY.lock:
            raise_on(function(handle, *arguments))
            raise_on(lib.gpuprim_stream_check(handle))

    def _describe(self, name: str, value: Array, movable: bool) -> Buffer:
        framework = framework_of(type(value))
        buffer = framework.describe(name, value, self._native)
        if buffer.type not in NAMES and not (movable and buffer.type):
            dtype = getattr(buffer.array, "dtype", "its type")
            if buffer.array is not value and not buffer.shape and not hasattr(value, "dtype"):
                kinds = "an array, a list, or a real number of at most 64 bits"
                raise TypeError(f"`{name}` is of type {type(value).__name__}; pass {kinds}")
            remedy = "pass numbers, or a tuple of arrays of numbers for records"
            raise TypeError(f"`{name}` has items of {dtype}, which gpuprim cannot take here; {remedy}")
        home = self._home
        if buffer.device is not None:
            self._join(name, buffer, buffer.device)
        elif home is None or (home.framework is NUMPY and framework is not NUMPY):
            self._home = buffer
        return buffer

    def _join(self, name: str, buffer: Buffer, device: Device) -> None:
        framework = buffer.framework
        self._waits = self._waits or not framework.is_stream_ordered
        if self._stream is None:
            if self._device not in (None, device):
                raise ValueError(f"`{name}` is on {device} but `device` is {self._device}; move it, or omit `device`")
            native = framework.current_stream(device) if self._native is None else self._native
            self._device, self._home, self._stream = device, buffer, _streams.wrapped(device, native)
        elif device is not self._device or (self._native is None and framework is not self.home.framework):
            other = _streams.wrapped(device, framework.current_stream(device))
            if other is not self._stream:
                self._others[other] = device


def require_same_blocks(name: str, operand: Operand, other: Operand) -> None:
    """Refuses opaque items of two dtypes, which the library would take for one type if they are of one size."""
    if operand.types[0] in NAMES or operand.types[0] != other.types[0]:
        return
    found, needed = (str(getattr(each.buffers[0].array, "dtype", "")) for each in (operand, other))
    if found.removeprefix("torch.") != needed.removeprefix("torch."):
        raise TypeError(f"`{name}` has items of {found}, but this call needs {needed}")


def split_out(out: Any, count: int = 2) -> Sequence[Array]:
    """An `out` for several results, as one value for each."""
    if out is None:
        return (None,) * count
    if not isinstance(out, tuple) or len(out) != count or any(each is None for each in out):
        raise TypeError(f"`out` must be a tuple of {count}, with an array for each result")
    return out

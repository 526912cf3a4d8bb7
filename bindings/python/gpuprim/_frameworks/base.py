"""What gpuprim needs of an array library."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from .._devices import Device

Shape = tuple[int, ...]


class Buffer:
    """Where the items of one array lie.

    `type` is 0 if items can be neither computed on nor moved. `strides` count items, and are None if the items lie side
    by side in row-major order. `device` is None for host memory. `owner` keeps the memory alive.
    """

    __slots__ = ("address", "array", "device", "framework", "owner", "read_only", "shape", "strides", "type")

    def __init__(
        self,
        framework: Framework,
        array: Any,
        address: int,
        type: int,
        shape: Shape,
        strides: Sequence[int] | None,
        device: Device | None,
    ) -> None:
        self.framework = framework
        self.array = array
        self.address = address
        self.type = type
        self.shape = shape
        self.strides = strides
        self.device = device
        self.owner: Any = None
        self.read_only: str | None = None
        """Why it cannot be written."""


class Framework(ABC):
    """Reads and makes the arrays of one library."""

    is_stream_ordered = True
    """Whether the library's own work, and its reuse of memory, follow what is queued on its current stream."""

    has_unsigned_sums = True

    @abstractmethod
    def describe(self, name: str, array: Any, native_stream: int | None) -> Buffer:
        """The buffer of an argument, ready for work on that stream if one is given."""

    @abstractmethod
    def empty(self, beside: Buffer, shape: Shape, type: int, native_stream: int | None) -> Buffer:
        """A new array on the device of `beside`, for use on that stream. An opaque `type` is that of `beside`."""

    def current_stream(self, device: Device) -> int:
        """The address of the stream on which the library would now queue work."""
        return 0

    def using_stream(self, device: Device, native_stream: int) -> contextlib.AbstractContextManager[Any]:
        """Makes a stream the current one for a while."""
        return contextlib.nullcontext()

    def mark_written(self, array: Any) -> None:  # noqa: B027
        """Tells the library that an array of the caller's is about to change."""

    def result(self, array: Any) -> Any:
        """What the caller gets of a new array that has been written."""
        return array

"""The exceptions that stand for the library's statuses."""

from __future__ import annotations


class Error(Exception):
    """A failure that the library reported. The text is the library's message."""


class ArgumentError(Error, ValueError):
    """A wrong type or length, an overlap, or options that exclude each other."""


class ExpressionError(Error, ValueError):
    """An expression does not parse or type-check."""


class UnsupportedError(Error, NotImplementedError):
    """The device or its plugin lacks what the call needs."""


class NoDeviceError(Error, RuntimeError):
    """The backend or device is missing, or was lost to a fork."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""


class CompileError(Error, RuntimeError):
    """A kernel could not be compiled or loaded."""


class DeviceError(Error, RuntimeError):
    """The device or its driver failed, and outputs are unspecified."""


class DataError(Error, ValueError):
    """The work met an index or offset out of range, or an output that was too small."""


class InternalError(Error, RuntimeError):
    """A bug in gpuprim or in a plugin."""


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: ExpressionError,
    3: UnsupportedError,
    4: NoDeviceError,
    5: OutOfMemoryError,
    6: CompileError,
    7: DeviceError,
    8: DataError,
    9: InternalError,
}

"""Loads libgpuprim.so and declares its functions."""

from __future__ import annotations

import ctypes
import os
from ctypes import byref, c_char_p, c_int32, c_uint32, c_uint64, c_void_p
from typing import Any, Callable

from ._errors import BY_STATUS, Error

Function = Callable[..., int]

# One letter for each parameter: a pointer, a string, a uint32_t, or a uint64_t (which a gpuprim_type is).
SIGNATURES = {
    "device_count": "p",
    "device_get": "up",
    "device_find": "sp",
    "device_get_info": "pp",
    "device_get_pool_info": "pp",
    "device_set_pool_limit": "pU",
    "device_trim": "p",
    "array_wrap_host": "pUUp",
    "array_wrap_host_const": "pUUp",
    "array_wrap_device": "ppUUp",
    "array_slice": "pUUp",
    "array_strided": "pUuppp",
    "array_zip": "pup",
    "array_map": "pspp",
    "array_generate": "Uspp",
    "array_placeholder": "UUp",
    "array_get_info": "pp",
    "segments_rows": "UUp",
    "segments_offsets": "pp",
    "segments_ranges": "ppp",
    "segments_runs": "ppp",
    "stream_wrap": "ppp",
    "stream_default": "pp",
    "stream_synchronize": "p",
    "stream_check": "p",
    "stream_reset": "p",
    "stream_wait": "pp",
    "event_create": "pp",
    "event_record": "pp",
    "copy": "pppp",
    "transform": "pppp",
    "scatter": "ppppp",
    "swap_ranges": "pppp",
    "iter_swap": "ppUpUp",
    "adjacent_difference": "pppp",
    "reduce": "pppp",
    "argmin": "ppppp",
    "argmax": "ppppp",
    "scan": "pppp",
    "sort": "pppp",
    "shuffle": "pppp",
    "select": "ppppp",
    "partition": "ppppp",
    "find": "pppp",
    "unique_consecutive": "ppppp",
    "run_length_encode": "pppppp",
    "expand": "pppppp",
    "reduce_by_key": "ppppppp",
    "top_k": "ppUppp",
    "nth": "ppUppp",
    "merge": "ppppp",
    "set_operation": "puppppp",
    "lower_bound": "ppppp",
    "upper_bound": "ppppp",
    "equal_range": "pppppp",
    "histogram": "pppp",
}
_PARAMETERS: dict[str, Any] = {"p": c_void_p, "s": c_char_p, "u": c_uint32, "U": c_uint64}
_SONAME = "libgpuprim.so.1"

# These are quick and never wait, so they keep the GIL: beside a busy thread, getting it back takes milliseconds.
_KEEP_THE_GIL = ("array_wrap_host", "array_slice", "array_strided", "array_zip", "array_release", "segments_")


def _load() -> ctypes.CDLL:
    bundled = os.path.join(os.path.dirname(os.path.abspath(__file__)), "lib", _SONAME)
    path = os.environ.get("GPUPRIM_LIBRARY") or (bundled if os.path.exists(bundled) else _SONAME)
    try:
        library, with_gil = ctypes.CDLL(path), ctypes.PyDLL(path)
    except OSError as error:
        raise ImportError(f"{error}; install gpuprim with pip, or set GPUPRIM_LIBRARY to {_SONAME}'s path") from None

    def declare(name: str, result: Any, parameters: str) -> None:
        function = getattr(with_gil if name.startswith(_KEEP_THE_GIL) else library, "gpuprim_" + name)
        setattr(library, "gpuprim_" + name, function)
        function.restype = result
        function.argtypes = [_PARAMETERS[letter] for letter in parameters]

    for name, parameters in SIGNATURES.items():
        declare(name, c_int32, parameters)
    for name in ("array_release", "segments_release", "event_release"):
        declare(name, None, "p")
    for name in ("version", "last_error"):
        declare(name, c_char_p, "")
    return library


lib = _load()


def raise_on(status: int) -> None:
    """Raises the exception for a status other than GPUPRIM_OK."""
    if status:
        raise BY_STATUS.get(status, Error)(lib.gpuprim_last_error().decode(errors="replace"))


def make(function: Function, *arguments: Any) -> int:
    """Calls a function whose last parameter receives a handle, and returns that."""
    handle = c_void_p()
    status = function(*arguments, byref(handle))
    if status:
        raise_on(status)
    return handle.value or 0


def text(name: str, value: str | None) -> bytes | None:
    """An argument as a C string."""
    if value is None:
        return None
    if not isinstance(value, str):
        raise TypeError(f'`{name}` is of type {type(value).__name__}; pass a string, such as "max" or "x > 0"')
    if "\0" in value:
        raise ValueError(f"`{name}` has a null character; remove it")
    return value.encode()

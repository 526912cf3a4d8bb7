"""PyTorch tensors."""

from __future__ import annotations

import contextlib
from typing import Any

from .._devices import Device, named
from .._types import NAMES, opaque
from .base import Buffer, Framework, Shape


class Torch(Framework):
    """Tensors are read directly, which is quicker than DLPack and records no event."""

    # PyTorch has few operations on uint64, and its own sums of uint8 are int64.
    has_unsigned_sums = False

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._dtypes = {code: getattr(torch, name) for code, name in NAMES.items() if hasattr(torch, name)}
        self._types = {dtype: code for code, dtype in self._dtypes.items()}
        self._backend = "hip" if torch.version.hip else "cuda"
        # This one makes no Stream object, which would take microseconds.
        self._raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
        self._increment_version = getattr(torch.autograd.graph, "increment_version", None)

    def describe(self, name: str, array: Any, native_stream: int | None) -> Buffer:
        if array.is_cuda:
            device = named(f"{self._backend}:{array.get_device()}")
        elif array.is_cpu:
            device = None
        else:
            raise TypeError(f"`{name}` is on {array.device}, for which gpuprim has no backend; move it")
        if array.layout is not self._torch.strided or array.is_nested or array.is_quantized:
            raise TypeError(f"`{name}` is a sparse, nested or quantized tensor; pass a plain one")
        if array.requires_grad and self._torch.is_grad_enabled():
            raise TypeError(f"`{name}` requires a gradient, which gpuprim does not compute; pass its detach()")
        if self._torch.jit.is_tracing():
            raise TypeError(f"`{name}` is being traced, and torch.jit.trace cannot record gpuprim's work")
        read_only = None
        if array.is_neg() or array.is_conj():
            read_only = "is negated or conjugated lazily"
            with self._on(device, native_stream):
                array = array.resolve_neg().resolve_conj()
        code = self._types.get(array.dtype) or opaque(array.element_size())
        strides = None if array.is_contiguous() else array.stride()
        buffer = Buffer(self, array, array.data_ptr(), code, tuple(array.shape), strides, device)
        if not buffer.address and array.numel():
            raise TypeError(f"`{name}` is a {type(array).__name__} with no memory of its own; pass a plain tensor")
        buffer.read_only = read_only
        return buffer

    def empty(self, beside: Buffer, shape: Shape, type: int, native_stream: int | None) -> Buffer:
        if type in NAMES and type not in self._dtypes:
            raise TypeError(f"this PyTorch has no {NAMES[type]}; pass `dtype`")
        dtype = self._dtypes.get(type, beside.array.dtype)
        array = self._torch.empty(shape, dtype=dtype, device=beside.array.device)
        return Buffer(self, array, array.data_ptr(), type, shape, None, beside.device)

    def mark_written(self, array: Any) -> None:
        # Otherwise autograd would compute gradients from a saved tensor that has since changed.
        if self._increment_version is not None and not array.is_inference():
            self._increment_version(array)

    def current_stream(self, device: Device) -> int:
        if self._raw_stream is not None:
            return int(self._raw_stream(device.ordinal))
        return int(self._torch.cuda.current_stream(device.ordinal).cuda_stream)

    def using_stream(self, device: Device, native_stream: int) -> contextlib.AbstractContextManager[Any]:
        cuda = self._torch.cuda
        if native_stream in (0, 1):
            stream = cuda.default_stream(device.ordinal)
        else:
            stream = cuda.ExternalStream(native_stream, device=device.ordinal)
        context: contextlib.AbstractContextManager[Any] = cuda.stream(stream)
        return context

    def _on(self, device: Device | None, native_stream: int | None) -> contextlib.AbstractContextManager[Any]:
        if device is None or native_stream is None:
            return contextlib.nullcontext()
        return self.using_stream(device, native_stream)

"""Any other array that has `__dlpack__`, such as JAX's."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, Structure, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

from .._devices import Device, named
from .._types import BY_NAME, F32, F64, I32, I64, NAMES, U32, U64, opaque
from .base import Buffer, Framework, Shape
from .numpy import NUMPY

# By DLDeviceType. Pinned memory counts as the host's, and managed memory as its device's.
BACKENDS = {1: None, 2: "cuda", 3: None, 10: "hip", 11: None, 13: "cuda"}

_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat"}
_BOOL_KIND = 6
_READ_ONLY_OR_COPIED = 0b11
_NARROWER = {I64: I32, U64: U32, F64: F32}


class Tensor(Structure):
    """A DLTensor, with which a DLManagedTensor starts."""

    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class VersionedTensor(Structure):
    """A DLManagedTensorVersioned."""

    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    ]


# Prototypes of our own, since those in ctypes.pythonapi are shared with the whole process.
_capsule_name = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def _device_of(name: str, array: Any) -> Device | None:
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(f"`{name}` is a {type(array).__name__}, which is on no device; call gpuprim outside `jit`")
    kind, ordinal = array.__dlpack_device__()
    if kind not in BACKENDS:
        raise TypeError(f"`{name}` is on a DLPack device of type {int(kind)}, which gpuprim cannot reach; move it")
    return named(f"{BACKENDS[kind]}:{ordinal}") if BACKENDS[kind] else None


def _export(array: Any, device: Device | None, native_stream: int | None) -> Any:
    # DLPack calls the default stream 1 on CUDA, and 0 on ROCm.
    stream = {} if device is None else {"stream": native_stream or (0 if device.backend == "hip" else 1)}
    try:
        return array.__dlpack__(max_version=(1, 0), **stream)
    except (TypeError, NotImplementedError):
        return array.__dlpack__(**stream)


def _open(name: str, capsule: Any) -> tuple[Tensor, int]:
    label = _capsule_name(capsule)
    if label == b"dltensor":
        return Tensor.from_address(_capsule_pointer(capsule, label)), 0
    if label == b"dltensor_versioned":
        versioned = VersionedTensor.from_address(_capsule_pointer(capsule, label))
        if versioned.major == 1:
            return versioned.tensor, versioned.flags
    raise TypeError(f"`{name}` gave no unused capsule of DLPack 0 or 1; convert it to another kind of array")


def _type_of(tensor: Tensor) -> int:
    if tensor.lanes != 1 or tensor.bits % 8:
        return 0
    name = "bool" if (tensor.kind, tensor.bits) == (_BOOL_KIND, 8) else f"{_KINDS.get(tensor.kind)}{tensor.bits}"
    return BY_NAME.get(name) or opaque(tensor.bits // 8)


class DLPack(Framework):
    """Results come from the array's own namespace, or from NumPy if it has none."""

    is_stream_ordered = False

    def describe(self, name: str, array: Any, native_stream: int | None) -> Buffer:
        buffer = self._import(name, array, native_stream)
        if type(array).__module__.partition(".")[0] in ("jax", "jaxlib"):
            buffer.read_only = "is a JAX array, and so immutable"
        return buffer

    def empty(self, beside: Buffer, shape: Shape, type: int, native_stream: int | None) -> Buffer:
        if not hasattr(beside.array, "__array_namespace__"):
            if type not in NAMES:
                raise TypeError("gpuprim cannot make an array of that kind and type; pass `out`")
            return NUMPY.empty(beside, shape, type, None)
        namespace = beside.array.__array_namespace__()
        if type in _NARROWER and hasattr(namespace, "__array_namespace_info__"):
            # JAX has 64-bit types only on request.
            type = type if NAMES[type] in namespace.__array_namespace_info__().dtypes() else _NARROWER[type]
        dtype = getattr(namespace, NAMES[type]) if type in NAMES else beside.array.dtype
        array = namespace.empty(shape, dtype=dtype, device=beside.array.device)
        buffer = self._import("out", array, native_stream)
        # Nobody else has seen the new array, so it may be written even if its library calls it read-only.
        buffer.read_only = None
        return buffer

    def _import(self, name: str, array: Any, native_stream: int | None) -> Buffer:
        device = _device_of(name, array)
        capsule = _export(array, device, native_stream)
        tensor, flags = _open(name, capsule)
        shape = tuple(tensor.shape[: tensor.ndim]) if tensor.ndim else ()
        strides = tensor.strides[: tensor.ndim] if tensor.ndim and tensor.strides else None
        buffer = Buffer(self, array, (tensor.data or 0) + tensor.byte_offset, _type_of(tensor), shape, strides, device)
        # A capsule that is not renamed frees its tensor when it is itself freed.
        buffer.owner = capsule
        if flags & _READ_ONLY_OR_COPIED:
            buffer.read_only = "is read-only"
        return buffer


DLPACK = DLPack()

"""Finds the framework of an array, without importing any that the program has not."""

from __future__ import annotations

import sys

import numpy as np

from .base import Buffer, Framework, Shape
from .cupy import CuPy
from .dlpack import DLPACK
from .numpy import NUMPY
from .torch import Torch

__all__ = ["NUMPY", "Buffer", "Framework", "Shape", "framework_of"]

_known: dict[type, Framework] = {}


def framework_of(kind: type) -> Framework:
    """The framework that reads values of this class."""
    return _known.get(kind) or _known.setdefault(kind, _find(kind))


def _find(kind: type) -> Framework:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and issubclass(kind, torch.Tensor):
        return Torch(torch)
    if cupy is not None and issubclass(kind, cupy.ndarray):
        return CuPy(cupy)
    if hasattr(kind, "__dlpack__") and not issubclass(kind, (np.ndarray, np.generic)):
        return DLPACK
    return NUMPY

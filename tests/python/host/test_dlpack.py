"""Host arrays of a library that gpuprim knows only through DLPack."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

import gpuprim as gp
from common import DTYPES, read_only, same


class Bare:
    """Has only the first version of the protocol."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return 1, 0


class Standard(Bare):
    """Follows the array API standard."""

    device = "host"

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __getitem__(self, index):
        return Standard(self.array[index])

    def __array_namespace__(self):
        def empty(shape, dtype, device):
            return Standard(np.empty(shape, dtype))

        return SimpleNamespace(empty=empty, **{name: name for name in DTYPES})


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_is_read_where_it_lies(dtype):
    x = (np.arange(24) * 7 % 5).astype(dtype).reshape(4, 6)[::-1, 1::2]
    same(gp.sort(Bare(x)), np.sort(x))
    same(gp.sort(Standard(x), axis=0).array, np.sort(x, axis=0))


def test_results_are_of_the_same_kind():
    x = Standard(np.array([3, 0, 2]))
    same(gp.reduce(x).array, 5)
    same(gp.select(x).array, [3, 2])
    same(gp.searchsorted([1, 2], x).array, [2, 0, 1])


def test_an_out_is_written_in_place_and_then_let_go():
    x = np.array([3, 0, 2])
    references = sys.getrefcount(x)
    gp.sort(Bare(x), out=Standard(x))
    assert sys.getrefcount(x) == references
    same(x, [0, 2, 3])


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="this NumPy exports no read-only arrays")
def test_a_read_only_array_is_no_out():
    x = Standard(read_only(np.array([3, 0, 2])))
    same(gp.sort(x).array, [0, 2, 3])
    with pytest.raises(ValueError, match="read-only"):
        gp.sort(x, out=x)


def test_unknown_types_and_devices_are_refused():
    with pytest.raises(TypeError, match="cannot take"):
        gp.sort(Bare(np.zeros(2, complex)))
    metal = Bare(np.zeros(2))
    metal.__dlpack_device__ = lambda: (8, 0)
    with pytest.raises(TypeError, match="type 8"):
        gp.sort(metal)

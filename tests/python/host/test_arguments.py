"""Outputs, params, kinds of input, and what is refused."""

import copy
import os
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpuprim as gp
from common import read_only, same, unaligned

X = np.array([3, 1, 2], np.int32)


def test_lists_scalars_and_many_axes():
    for sequence in ([3, 1, 2], (3, 1, 2), range(3, 0, -1), memoryview(np.array([3, 1, 2]))):
        same(gp.sort(sequence), [1, 2, 3])
    same(gp.sort([]), np.sort([]))
    same(gp.sort([[2, 1], [0, 5]], axis=0), [[0, 1], [2, 5]])
    same(gp.sort(([1, 0], [7, 8])), ([0, 1], [8, 7]))
    same(gp.sort((X,)), (np.sort(X),))
    assert type(gp.reduce(X)) is type(gp.searchsorted([1, 4], 2)) is np.int64
    deep = np.arange(1024).reshape((2,) * 10)
    same(gp.reduce(deep, axis=4), deep.sum(4))
    same(gp.scan(deep.T), np.cumsum(deep.T))


def test_out_is_returned_and_may_be_the_input_or_a_view():
    grid = np.array([[5, 9, 0, 9], [2, 9, 7, 9]])
    view = grid[::-1, ::2]
    assert gp.sort(view, axis=0, out=view) is view
    same(grid, [[5, 9, 7, 9], [2, 9, 0, 9]])
    same(gp.argsort(X, out=np.empty(3, np.uint32)), np.array([1, 2, 0], np.uint32))
    same(gp.reduce(X, out=np.empty((), np.float32)), np.float32(6))
    same(gp.transform(None, "i * i", out=np.empty((2, 2), np.int8)), np.array([[0, 1], [4, 9]], np.int8))


def test_with_out_a_count_comes_back_as_an_array():
    out, lengths = np.full(4, 9, np.int32), np.full(4, 9)
    count = gp.select(X, "x > 1", out=out)
    assert isinstance(count, np.ndarray) and count == 2 and out.tolist() == [3, 2, 9, 9]
    assert gp.run_length_encode(X // 2, out=(out, lengths)) == 3 and lengths.tolist() == [1, 1, 1, 9]
    assert gp.expand([5, 6], [1, 3], out=out) == 4 and out.tolist() == [5, 6, 6, 6]
    same(gp.partition(X, "x < 3", out=out[:3]), [2, 1])
    assert out.tolist() == [1, 2, 3, 6]


def test_few_results_do_not_keep_a_large_array_alive():
    assert gp.select(np.arange(1000), "x < 3").base is None


@pytest.mark.parametrize(
    ("dtype", "param", "expected"),
    [
        ("float32", 0.1, np.float32(0.1)),
        ("float16", -0.1, np.float16(-0.1)),
        ("float16", 1e6, np.float64(1e6)),
        ("float32", 1e-60, np.float64(1e-60)),
        ("float32", np.float64(0.1), np.float64(0.1)),
        ("float32", 3, np.int64(3)),
        ("int8", -128, np.int8(-128)),
        ("int8", 128, np.int64(128)),
        ("uint8", -1, np.int64(-1)),
        ("int8", 2**63, np.uint64(2**63)),
        ("int8", 0.5, np.float64(0.5)),
        ("int8", True, np.True_),
    ],
)
def test_the_type_of_a_param(dtype, param, expected):
    same(gp.transform(np.zeros((), dtype), "p0", params=[param]), expected)


def test_a_param_follows_the_type_that_the_expression_sees():
    tenths = np.array([0.1, 0.2], np.float32)
    same(gp.select((tenths, tenths), "x.0 == p0", params=[0.1]), (tenths[:1], tenths[:1]))
    # Rounded to float16, 0.1 would be less than these differences.
    same(gp.reduce_by_key([0, 0.09999], np.ones(2, "f2"), equal="b - a < p0", params=[0.1])[0], [0.0])
    same(gp.searchsorted(np.zeros(1, "f2"), [0.09999], less="b - a > p0", params=[0.1]), [0])


@pytest.mark.parametrize("axis", [(), (1,), (0, 2), (-1, 0), (1, 2), (0, 1), (2, 0, 1)])
def test_reduce_over_several_axes(axis):
    block = np.arange(24).reshape(2, 3, 4)
    for x in (block, block.T, block[:, ::-1], block[:0]):
        same(gp.reduce(x, axis=axis), x.sum(axis))


def test_forms_of_init():
    for init in (-4, np.int8(-4), "-p0", np.array([-4]), np.array(-4)):
        same(gp.reduce(X, "a + b + t0[0]", init, params=[4], tables=[X[:0]]), np.int32(2))
    same(gp.reduce(([], []), "(min, max)", (np.inf, 2.5)), (np.inf, 2.5))
    same(gp.scan(([2, 3], [1, 1]), "(a.0 * b.0, a.1 * b.0 + b.1)", True, (1, 0)), ([1, 2], [0, 1]))


@pytest.mark.parametrize("dtype", ["complex64", ">c16", "U3", "datetime64[s]", "i1,f8"])
def test_other_types_can_be_moved_but_not_computed_on(dtype):
    values = np.arange(3).astype(dtype)
    same(gp.sort_by_key(X, values)[1], values[[1, 2, 0]])
    same(gp.select(values, X > 1), values[[0, 2]])
    with pytest.raises(TypeError) as refusal:
        gp.sort(values)
    assert str(values.dtype.newbyteorder("=")) in str(refusal.value)


REFUSALS = [
    (TypeError, "object", lambda: gp.sort_by_key(X, np.array([None] * 3))),
    (TypeError, "masked", lambda: gp.sort(np.ma.array(X))),
    (TypeError, "complex128", lambda: gp.reduce(X, dtype=complex)),
    (TypeError, "datetime64", lambda: gp.copy(np.zeros(3, "c8"), np.zeros(3, "M8[s]"))),
    (TypeError, "`op` is of type", lambda: gp.reduce(X, max)),
    (TypeError, "`predicate` is of type", lambda: gp.select(X, lambda x: x > 0)),
    (TypeError, "lists or tuples", lambda: gp.transform(X, "t0[x]", tables=X)),
    (TypeError, "`params` has", lambda: gp.transform(X, "p0", params=["1"])),
    (TypeError, "tuple of 2", lambda: gp.top_k(X, 1, out=X)),
    (TypeError, "`stream`", lambda: gp.sort(X, stream="default")),
    (OverflowError, "64-bit", lambda: gp.transform(X, "p0", params=[2**64])),
    (OverflowError, "4294967297, which int32", lambda: gp.reduce(X, "min", 2**32 + 1)),
    (OverflowError, "-1, which uint8", lambda: gp.scan((X, X.astype("u1")), "max", init=(-1, -1))),
    (OverflowError, "300, which int8", lambda: gp.reduce_by_key(X, X, init=300, dtype="int8")),
    (OverflowError, "`x` has 1099511627776", lambda: gp.scatter(2**40, [0], X.copy())),
    (ValueError, "NaN, which int32", lambda: gp.reduce(X, "max", np.nan)),
    (TypeError, "`dtype` is not", lambda: gp.reduce([0.6, 0.6], dtype=float, out=np.empty((), int))),
    (TypeError, "type of `out`", lambda: gp.transform(X, dtype="int8", out=X.copy())),
    (TypeError, "`descending` is -1", lambda: gp.sort(X, -1)),
    (TypeError, "`largest` is 0", lambda: gp.top_k(X, 1, 0)),
    (TypeError, "`bins` is of type float", lambda: gp.bincount(X, 2.5)),
    (TypeError, "`axis` is of type tuple", lambda: gp.sort(X, axis=(0,))),
    (TypeError, "`x` is of type set", lambda: gp.sort({1, 2})),
    (ValueError, "twice", lambda: gp.reduce(X, axis=(0, -1))),
    (ValueError, "one piece", lambda: gp.reduce([[1.0]], axis=0, reproducible=True)),
    (IndexError, "3 items", lambda: gp.nth(X, 3)),
    (IndexError, "a_index", lambda: gp.iter_swap(X, -4, X, 0)),
    (np.exceptions.AxisError, "axis 1", lambda: gp.sort(X, axis=1)),
    (ValueError, "no items", lambda: gp.argmax([])),
    (ValueError, "no items", lambda: gp.reduce(np.empty((2, 0)), "min", axis=1)),
    (ValueError, "`k` is -1", lambda: gp.top_k(X, -1)),
    (ValueError, "only 3", lambda: gp.top_k(X, 4)),
    (ValueError, "read-only", lambda: gp.sort(X, out=read_only(X.copy()))),
    (ValueError, "byte order", lambda: gp.sort(X, out=X.astype(X.dtype.newbyteorder()))),
    (ValueError, "not aligned", lambda: gp.sort(X, out=unaligned(X))),
    (ValueError, "type list", lambda: gp.sort(X, out=[0, 0, 0])),
    (ValueError, "shape", lambda: gp.scan(X, exclusive=True, out=np.empty(4))),
    (ValueError, "must be equal", lambda: gp.sort((X, X[:2]))),
    (ValueError, "8 fields", lambda: gp.sort((X,) * 9)),
    (ValueError, "2 flags", lambda: gp.sort(X, [True, False])),
    (ValueError, "no bits", lambda: gp.sort(X, bits=(0, 0))),
    (ValueError, "null character", lambda: gp.transform(X, "x\0 + 1")),
    (ValueError, "do not divide", lambda: gp.sort(X, segments=gp.Rows(2))),
    (ValueError, "one axis", lambda: gp.sort([[1]], segments=[0, 1])),
    (ValueError, "needs `segments`", lambda: gp.argsort(X, array_indices=True)),
    (ValueError, "`total`", lambda: gp.scan(X, total=True)),
    (ValueError, "not finite", lambda: gp.histogram([1, np.nan])),
    (ValueError, "ascend", lambda: gp.histogram(X, [2, 1])),
    (ValueError, "`side`", lambda: gp.searchsorted(X, X, "middle")),
    (ValueError, "`device` too", lambda: gp.sort(X, stream=0)),
    (gp.ExpressionError, "column 5", lambda: gp.transform(X, "x + y")),
    (gp.ArgumentError, "overlaps", lambda: gp.sort(X[:2], out=X[1:])),
    (gp.NoDeviceError, "abacus", lambda: gp.sort(X, device="abacus")),
    (gp.DataError, "out of range", lambda: gp.scatter(X, [0, 1, 3], X.copy())),
    (gp.DataError, "out of range", lambda: gp.reduce(X, segments=[0, 4], device="cpu")),
    (gp.DataError, "out of range", lambda: gp.expand(X, [1, -1, 1])),
    (gp.DataError, "too small", lambda: gp.select(X, out=X[:1].copy())),
]


@pytest.mark.parametrize(("error", "words", "call"), REFUSALS, ids=[words for _, words, _ in REFUSALS])
def test_a_refusal_names_its_cause_and_leaves_nothing_behind(error, words, call):
    with pytest.raises(error, match=words):
        call()
    same(gp.scatter(X, [1, 2, 0], np.empty(3, int)), [2, 3, 1])


def test_devices():
    cpu = next(device for device in gp.devices() if device.kind == "cpu")
    assert str(cpu) == "cpu:0" and cpu.incomplete is None
    same(gp.sort(X, device=cpu), np.sort(X))


def test_the_pool_is_measured_limited_and_trimmed():
    keys = np.arange(100_000)[::-1]
    gp.argsort(keys)
    assert gp.pool_info().idle_bytes > 0
    gp.trim()
    assert gp.pool_info("cpu").idle_bytes == 0
    gp.set_pool_limit(np.int32(4096), gp.devices()[0])
    try:
        assert gp.pool_info().limit_bytes == 4096
        with pytest.raises(gp.OutOfMemoryError):
            gp.argsort(keys)
        with pytest.raises(ValueError, match="limit_bytes"):
            gp.set_pool_limit(-1)
        with pytest.raises(TypeError):
            gp.set_pool_limit(1e9)
    finally:
        gp.set_pool_limit(0)
    same(gp.argsort(keys), keys)


def test_a_device_is_pickled_by_name():
    """Its handle is an address, which would crash another process."""
    device = gp.devices()[0]
    assert pickle.loads(pickle.dumps(device)) is copy.deepcopy(device) is device
    assert b"_handle" not in pickle.dumps(device)


def test_a_call_keeps_no_array_alive():
    x = X.copy()
    references = [weakref.ref(x), weakref.ref(gp.sort(x, segments=[0, 3]))]
    del x
    assert [reference() for reference in references] == [None, None]


def test_the_gil_is_released():
    """With no forced switches, the other thread can run only while a call has let go."""
    x, ticks, start = np.random.default_rng(0).random(200_000), [], threading.Event()
    thread = threading.Thread(target=lambda: ticks.append(start.wait()))
    interval = sys.getswitchinterval()
    thread.start()
    sys.setswitchinterval(1000)
    try:
        start.set()
        assert any(gp.sort(x, out=x) is x and ticks for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_threads_get_their_own_errors():
    def fails(index):
        try:
            gp.scatter(np.ones(2000), np.full(2000, index), np.zeros(1))
        except gp.DataError:
            return 1
        return 0

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fails, [0, 1] * 50)) == [0, 1] * 50


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_the_cpu():
    gp.sort(X)
    child = os.fork()
    if child == 0:
        try:
            os._exit(int(gp.reduce(X, segments=[0, 3])[0]))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 6

"""Every primitive gives what NumPy gives, for any type, shape and layout."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuprim as gp
from common import DTYPES, INTEGERS, arrays, same, stable_order, with_axis

vectors = arrays(ranks=[1])
plain_vectors = arrays(ranks=[1], special=False)


def along(x, order, axis):
    return np.take_along_axis(x.ravel(), order, 0) if axis is None else np.take_along_axis(x, order, axis)


def run_starts(x):
    differs = (x[1:] != x[:-1]) & ((x[1:] == x[1:]) | (x[:-1] == x[:-1]))
    return np.flatnonzero(np.concatenate([[True], differs])[: x.size])


@given(with_axis(arrays()), st.booleans(), st.data())
def test_sorts_are_stable_in_both_directions(case, descending, data):
    x, axis = case
    values = data.draw(arrays(shape=x.shape))
    order = stable_order(x, descending, axis)
    same(gp.argsort(x, descending, axis=axis), order)
    assert gp.sort(x, descending, axis=axis).tobytes() == along(x, order, axis).astype(x.dtype.name).tobytes()
    same(gp.sort_by_key(x, values, descending, axis=axis), (along(x, order, axis), along(values, order, axis)))


@given(with_axis(arrays()), st.booleans(), st.data())
def test_top_k_is_the_start_of_a_sort(case, largest, data):
    x, axis = case
    k = data.draw(st.integers(0, x.size if axis is None else x.shape[axis]))
    order = np.take(stable_order(x, largest, axis), range(k), axis)
    same(gp.top_k(x, k, largest, axis=axis), (along(x, order, axis), order))


@given(arrays(least=1), st.booleans(), st.data())
def test_nth_is_an_item_of_a_sort(x, descending, data):
    k = data.draw(st.integers(-x.size, x.size - 1))
    index = stable_order(x, descending, None)[k]
    same(gp.nth(x, k, descending), (x.ravel()[index], index))
    same(gp.nth(x, [k % x.size], descending), (x.ravel()[index], index))


@given(with_axis(arrays(INTEGERS + ["bool"]) | arrays(["float32", "float64"], special=False)))
def test_sums_widen_as_in_numpy(case):
    x, axis = case
    same(gp.reduce(x, axis=axis), np.sum(x, axis))
    same(gp.scan(x, axis=axis), np.cumsum(x, axis))
    if x.dtype.kind != "f":
        same(gp.reduce(x, "prod", axis=axis), np.prod(x, axis))
        same(gp.reduce(x, init=7, dtype="int16", axis=axis), np.sum(x, axis, "int16", initial=7))
        same(gp.scan(x, exclusive=True, total=True)[1:], np.cumsum(x))


@given(with_axis(arrays(least=1)))
def test_extremes(case):
    x, axis = case
    same(gp.reduce(x, "min", axis=axis), np.min(x, axis))
    same(gp.reduce((x, x), "(min, max)", axis=axis), (np.min(x, axis), np.max(x, axis)))
    same(gp.scan(x, "max(a, b)", axis=axis), np.maximum.accumulate(x.ravel() if axis is None else x, axis or 0))
    same(gp.argmin(x, axis=axis), np.argmin(x, axis))
    same(gp.argmax(x, axis=axis), np.argmax(x, axis))


@given(with_axis(arrays(INTEGERS + ["float32"], special=False, least=1)))
def test_adjacent_difference(case):
    x, axis = case
    items, zero = x.ravel() if axis is None else x, x.dtype.type(0)
    same(gp.adjacent_difference(x, axis=axis), np.diff(items, axis=axis or 0, prepend=zero))
    same(gp.adjacent_difference(x, right=True, axis=axis), -np.diff(items, axis=axis or 0, append=zero))


@given(arrays(INTEGERS + ["float16", "float32"], special=False))
def test_transform_and_copy(x):
    same(gp.transform(x, "x * 2"), x * x.dtype.type(2))
    same(gp.transform(x, "(x > 1, i)"), (x > 1, np.arange(x.size).reshape(x.shape)))
    same(gp.transform(x, dtype=np.float64), x.astype(np.float64))
    same(gp.copy(x), x)


@given(arrays())
def test_selection(x):
    same(gp.select(x, "x > 0"), x[x > 0])
    same(gp.select(x, x > 2, return_index=True), (x[x > 2], np.flatnonzero(x > 2)))
    same(gp.select(x), x[x != 0])
    same(gp.partition(x, "x > 1"), (x[x > 1], x[~(x > 1)]))
    same(gp.partition(x, x > 1, "x > 0"), (x[x > 1], x[(x > 0) & ~(x > 1)], x[~(x > 0)]))
    same(gp.find(x, "x > 2"), np.append(np.flatnonzero(x > 2), -1)[0])


@given(arrays(), st.data())
def test_runs(x, data):
    values = data.draw(arrays(["int8", "int64", "float64"], shape=x.shape, special=False))
    flat = x.ravel()
    starts = run_starts(flat)
    lengths = np.diff(starts, append=x.size)
    same(gp.unique_consecutive(x), flat[starts])
    same(gp.unique_consecutive(x, values=values, return_index=True), (flat[starts], values.ravel()[starts], starts))
    same(gp.run_length_encode(x), (flat[starts], lengths))
    same(gp.reduce_by_key(x, values), (flat[starts], np.add.reduceat(values.ravel(), starts)))
    owners = np.repeat(np.arange(starts.size), lengths)
    found = gp.expand(flat[starts], lengths, return_index=True, return_rank=True)
    same(found, (flat, owners, np.arange(x.size) - starts[owners]))
    same(gp.expand(x, 2), np.repeat(x, 2))


@given(vectors, arrays())
def test_searches_promote_as_numpy_does(keys, queries):
    common = np.result_type(keys, queries)
    keys = np.sort(keys)
    left, right = (np.searchsorted(keys.astype(common), queries.astype(common), side) for side in ("left", "right"))
    same(gp.searchsorted(keys, queries), left)
    same(gp.searchsorted(keys, queries, "right"), right)
    same(gp.equal_range(keys, queries), (left, right))
    same(gp.searchsorted(keys[::-1], queries, descending=True), keys.size - right)


@given(vectors, vectors)
def test_merge(a, b):
    a, b = np.sort(a), np.sort(b)
    both = np.concatenate([a, b])
    order = stable_order(both)
    same(gp.merge(a, b), both[order])
    same(gp.merge(a, b, values=(np.arange(a.size), a.size + np.arange(b.size))), (both[order], order))


@given(plain_vectors, plain_vectors)
def test_set_operations_count_duplicates(a, b):
    a, b = np.sort(a), np.sort(b)
    m, n = Counter(a.tolist()), Counter(b.tolist())
    for function, kept in [
        (gp.set_union, m | n),
        (gp.set_intersection, m & n),
        (gp.set_difference, m - n),
        (gp.set_symmetric_difference, (m - n) + (n - m)),
    ]:
        expected = np.array(sorted(kept.elements()), np.result_type(a, b))
        same(function(a, b), expected)
        same(function(a[::-1], b[::-1], values=(a[::-1], b[::-1]), descending=True), (expected[::-1], expected[::-1]))


@given(arrays([dtype for dtype in DTYPES if dtype != "bool"], special=False), st.sampled_from([1, 4, 16]))
def test_histograms(x, bins):
    for given_bins, bounds in [(bins, (-2, 2)), (bins, None), ([-1, 0.5, 2, 5], None)]:
        counts, edges = gp.histogram(x, given_bins, bounds)
        expected = np.histogram(x, given_bins, bounds)
        same(counts, expected[0])
        np.testing.assert_array_equal(edges, expected[1])
    if x.dtype.kind != "f":
        same(gp.bincount(x, bins), np.bincount(x[(x >= 0) & (x < bins)].astype(int), minlength=bins))


@given(vectors, st.integers(0, 99))
def test_scatter_undoes_a_shuffle(x, seed):
    places = gp.shuffle(np.arange(x.size), seed)
    same(np.sort(places), np.arange(x.size))
    same(gp.shuffle(x, seed), x[places])
    same(gp.scatter(x[places], places, np.empty(x.size, x.dtype.name)), x)
    same(gp.scatter(1, places // 3, np.zeros(x.size, int), "sum"), np.bincount(places // 3, minlength=x.size))


def test_shuffles_differ_unless_seeded_alike():
    orders = [gp.shuffle(np.arange(50), seed).tobytes() for seed in (1, 1, 2, None, None)]
    assert orders[0] == orders[1] and len(set(orders)) == 4


def test_swaps():
    a, b = np.arange(6).reshape(2, 3), -np.arange(6).reshape(3, 2).T
    expected = b.copy(), a.copy()
    gp.swap_ranges(a, b)
    same((a, b), expected)
    gp.iter_swap(a, 1, b, -1)
    assert (a[0, 1], b[1, 2]) == (5, -2)


def test_orders():
    a, b = np.array([1, 0, 1, 0, 1]), np.array([0.5, 2, -1, 3, 4])
    same(gp.argsort((a, b)), np.lexsort((b, a)))
    same(gp.sort((a, b), [False, True]), (np.array([0, 0, 1, 1, 1]), np.array([3, 2, 4, 0.5, -1])))
    same(gp.sort([7, -2, 4, 1], less="abs(a - p0) < abs(b - p0)", params=[5]), [4, 7, 1, -2])
    same(gp.sort([2, 0, 1], less="t0[a] < t0[b]", tables=[[5.0, 1.0, 3.0]]), [1, 2, 0])
    same(gp.sort([0x21, 0x12, 0x11], bits=(4, 8)), [0x12, 0x11, 0x21])
    same(gp.merge([1, -3], [-2, 4], less="abs(a) < abs(b)"), [1, -2, -3, 4])
    same(gp.run_length_encode([1, 2, 9, 10, 11], equal="b - a < p0", params=[2]), ([1, 9], [2, 3]))


@pytest.mark.parametrize("seed", range(2))
def test_a_reproducible_sum_is_exact(seed):
    x = np.random.default_rng(seed).standard_normal(5000) * 10.0 ** (np.arange(5000) % 20)
    assert gp.reduce(x, reproducible=True) == math.fsum(x)

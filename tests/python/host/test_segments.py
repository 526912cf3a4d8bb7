"""With each form of segments, a primitive gives what it gives for each piece alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuprim as gp
from common import arrays, same, stable_order


@st.composite
def cut(draw):
    x = draw(arrays(["int8", "int64", "float64"], shape=(24,), special=False))
    cuts = sorted(draw(st.lists(st.integers(0, x.size), min_size=1, max_size=8)))
    form = draw(st.sampled_from(["offsets", "ranges", "rows", "runs"]))
    if form == "offsets":
        return x, cuts, list(zip(cuts, cuts[1:]))
    if form == "ranges":
        pieces = list(zip(cuts[::2], cuts[1::2]))[::-1]
        return x, gp.Ranges([begin for begin, _ in pieces], [end for _, end in pieces]), pieces
    if form == "rows":
        length = draw(st.sampled_from([1, 6, 24]))
        return x, gp.Rows(length), [(begin, begin + length) for begin in range(0, x.size, length)]
    cuts = sorted({0, *cuts, x.size})
    return x, gp.Runs(np.repeat(np.arange(len(cuts) - 1) % 2, np.diff(cuts))), list(zip(cuts, cuts[1:]))


@given(cut())
def test_results_for_each_item(case):
    x, segments, pieces = case

    def each(function, gaps):
        expected = np.array(gaps)
        for begin, end in pieces:
            expected[begin:end] = function(x[begin:end], begin)
        return expected

    none, ordered = np.full(x.size, -1), each(lambda part, _: np.sort(part), x)
    same(gp.sort(x, segments=segments), ordered)
    same(gp.sort_by_key(x, x, segments=segments), (ordered, ordered))
    same(gp.argsort(x, segments=segments), each(lambda part, _: stable_order(part), none))
    same(gp.argsort(x, segments=segments, array_indices=True), each(lambda part, at: at + stable_order(part), none))
    same(gp.scan(x, segments=segments), each(lambda part, _: np.cumsum(part), x.astype(x.sum().dtype)))
    same(gp.adjacent_difference(x, segments=segments), each(lambda part, _: np.diff(part, prepend=0), x))


@given(cut())
def test_results_for_each_segment(case):
    x, segments, pieces = case
    parts = [x[begin:end] for begin, end in pieces]
    same(gp.reduce(x, segments=segments), np.array([part.sum() for part in parts], x.sum().dtype))
    same(gp.argmax(x, segments=segments), np.array([part.argmax() if part.size else -1 for part in parts], int))
    values, indices = np.zeros((len(parts), 2), x.dtype), np.full((len(parts), 2), -1)
    for row, part in enumerate(parts):
        best = stable_order(part, descending=True)[:2]
        values[row, : best.size], indices[row, : best.size] = part[best], best
    same(gp.top_k(x, 2, segments=segments), (values, indices))


def test_gaps_in_an_out_are_left_alone():
    same(gp.sort([4, 3, 2, 1], segments=[1, 3], out=np.full(4, 9)), [9, 2, 3, 9])


def test_runs_into_an_out_give_their_count():
    runs, out = gp.Runs([1, 2, 7, 8], "b - a < p0", [2]), np.full(3, 9)
    same(gp.reduce([1, 2, 3, 4], segments=runs, out=out), 2)
    same(out, [3, 7, 9])
    best = np.zeros((3, 1), int), np.zeros((3, 1), int)
    same(gp.top_k([1, 2, 4, 3], 1, segments=runs, out=best), 2)
    same(best, ([[2], [4], [0]], [[1], [0], [0]]))
    with pytest.raises(gp.DataError):
        gp.reduce([1, 2, 3, 4], segments=runs, out=out[:1])

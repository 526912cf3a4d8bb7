"""Inputs for the tests, and their comparison."""

from pathlib import Path

import numpy as np
from hypothesis import strategies as st

ROOT = Path(__file__).resolve().parents[2]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES = [*INTEGERS, "bool", "float16", "float32", "float64"]


def same(found, expected):
    """Requires equal types, shapes and values, in arrays or in tuples of them."""
    if isinstance(expected, tuple):
        assert isinstance(found, tuple) and len(found) == len(expected)
        for each in zip(found, expected):
            same(*each)
        return
    assert isinstance(found, (np.ndarray, np.generic))
    expected = np.asarray(expected)
    assert (found.dtype, found.shape) == (expected.dtype.newbyteorder("="), expected.shape)
    np.testing.assert_array_equal(found, expected)


def unaligned(x):
    room = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    room[...] = x
    return room


def read_only(x):
    x.flags.writeable = False
    return x


def as_field(x, padding):
    records = np.zeros(x.shape, [("item", x.dtype), ("padding", f"V{padding}")])
    records["item"] = x
    return records["item"]


# Each keeps the shape, and all but the last the values.
LAYOUTS = {
    "plain": lambda x: x,
    "column-major": np.asfortranarray,
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "every other": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "read-only": read_only,
    "other byte order": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": unaligned,
    "field": lambda x: as_field(x, 8),
    "packed field": lambda x: as_field(x, 3),
    "broadcast": lambda x: np.broadcast_to(x[:1], x.shape),
}


@st.composite
def arrays(draw, dtypes=DTYPES, ranks=(1, 2, 3), shape=None, least=0, special=True):
    """Arrays with many equal items, in any layout; if `special`, with extremes, NaNs and both zeros."""
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    if shape is None:
        rank = draw(st.sampled_from(ranks))
        extent = st.sampled_from([40, 7, 300, 2, 1, 0] if rank == 1 else [5, 3, 8, 1, 0]).filter(lambda n: n >= least)
        shape = tuple(draw(extent) for _ in range(rank))
    pool = [0, 1, 2, 3, 5] if dtype.kind in "ub" else [-3, -1, 0, 1, 2, 5]
    if special and dtype.kind == "f":
        pool += [np.nan, np.inf, -np.inf, -0.0, 0.1]
    elif special and dtype.kind in "iu":
        pool += [np.iinfo(dtype).min, np.iinfo(dtype).max]
    items = np.random.default_rng(draw(st.integers(0, 999))).choice(np.array(pool, dtype), shape)
    return LAYOUTS[draw(st.sampled_from(list(LAYOUTS)))](items)


@st.composite
def with_axis(draw, strategy):
    x = draw(strategy)
    return x, draw(st.sampled_from([*range(-x.ndim, x.ndim), None]))


def stable_order(x, descending=False, axis=-1):
    if axis is None:
        x, axis = x.ravel(), 0
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)

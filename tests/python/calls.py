"""A call of every primitive, for arrays on a device. They share types, since each new kernel costs a compile."""

import numpy as np

import gpuprim as gp
from common import same

N = 6000


def inputs(seed=0):
    rng = np.random.default_rng(seed)
    x = rng.integers(-50, 50, N, dtype=np.int32)
    return {
        "x": x,
        "y": rng.integers(-50, 50, N, dtype=np.int32),
        "grid": x.reshape(60, 100).copy(),
        "sorted": np.sort(x),
        "other": np.sort(rng.integers(0, 90, N, dtype=np.int32)),
        "floats": rng.standard_normal(N, dtype=np.float32),
        "lengths": rng.integers(0, 3, N, dtype=np.int32),
        "offsets": np.array([3, 3, 100, 2500, N - 5], np.int32),
    }


def swapped(a, **where):
    x, y = gp.copy(a["x"], **where), gp.copy(a["y"], **where)
    gp.swap_ranges(x, y, **where)
    gp.iter_swap(x, 5, y, -1, **where)
    return x, y


def select_into(a, **where):
    out = gp.copy(a["y"], **where)
    return gp.select(a["x"], "x > p0", params=[7], out=out, **where), out


# These only enqueue. Each takes the arrays, and `device` or `stream`.
ENQUEUED = {
    "sort": lambda a, **w: gp.sort(a["x"], **w),
    "argsort": lambda a, **w: gp.argsort(a["x"], True, **w),
    "sort_by_key": lambda a, **w: gp.sort_by_key(a["x"], a["y"], **w),
    "sort of columns": lambda a, **w: gp.sort(a["grid"], axis=0, **w),
    "sort by a comparator": lambda a, **w: gp.sort(a["x"], less="abs(a) < abs(b)", **w),
    "shuffle": lambda a, **w: gp.shuffle(a["x"], 5, **w),
    "top_k": lambda a, **w: gp.top_k(a["grid"], 4, **w),
    "nth": lambda a, **w: gp.nth(a["x"], N // 2, **w),
    "reduce": lambda a, **w: gp.reduce(a["x"], **w),
    "reduce at offsets": lambda a, **w: gp.reduce(a["x"], segments=a["offsets"], **w),
    "reproducible": lambda a, **w: gp.reduce(a["floats"], reproducible=True, **w),
    "argmin": lambda a, **w: gp.argmin(a["x"], **w),
    "argmax in ranges": lambda a, **w: gp.argmax(a["x"], segments=gp.Ranges(a["offsets"][:2], a["offsets"][3:]), **w),
    "scan": lambda a, **w: gp.scan(a["x"], **w),
    "scan by key": lambda a, **w: gp.scan(a["x"], segments=gp.Runs(a["sorted"]), **w),
    "adjacent_difference": lambda a, **w: gp.adjacent_difference(a["x"], **w),
    "transform": lambda a, **w: gp.transform((a["x"], a["y"]), "x.0 * p0 + t0[x.1]", params=[3], tables=[a["x"]], **w),
    "scatter": lambda a, **w: gp.scatter(a["x"], a["lengths"], gp.copy(a["y"], **w), "sum", **w),
    "swaps": swapped,
    "find": lambda a, **w: gp.find(a["x"], "x == 49", **w),
    "select into out": select_into,
    "merge": lambda a, **w: gp.merge(a["sorted"], a["other"], **w),
    "searchsorted": lambda a, **w: gp.searchsorted(a["sorted"], a["grid"], **w),
    "equal_range": lambda a, **w: gp.equal_range(a["sorted"], a["y"], **w),
    "histogram": lambda a, **w: gp.histogram(a["x"], 8, (-32, 32), **w),
    "bincount": lambda a, **w: gp.bincount(a["lengths"], 3, **w),
}
WAITING = {
    "select of many": lambda a, **w: gp.select(a["x"], "x > p0", params=[-40], **w),
    "select of few": lambda a, **w: gp.select(a["x"], "x > p0", params=[40], **w),
    "select of none": lambda a, **w: gp.select(a["x"], "x > p0", params=[99], **w),
    "partition": lambda a, **w: gp.partition(a["x"], "x < 0", **w),
    "unique_consecutive": lambda a, **w: gp.unique_consecutive(a["sorted"], **w),
    "run_length_encode": lambda a, **w: gp.run_length_encode(a["sorted"], **w),
    "reduce_by_key": lambda a, **w: gp.reduce_by_key(a["sorted"], a["y"], **w),
    "expand": lambda a, **w: gp.expand(a["x"], a["lengths"], **w),
    "set_intersection": lambda a, **w: gp.set_intersection(a["sorted"], a["other"], **w),
    "offsets from a list": lambda a, **w: gp.reduce(a["x"], segments=[0, 10, N], **w),
}
CALLS = {**ENQUEUED, **WAITING}


def check(name, found, to_numpy, seed=0):
    """Compares with the CPU plugin, which host/ compares with NumPy."""
    found = tuple(map(to_numpy, found)) if isinstance(found, tuple) else to_numpy(found)
    same(found, CALLS[name](inputs(seed), device="cpu"))

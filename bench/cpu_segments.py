"""Times the CPU plugin's sums over segments of several shapes, on one core. Prints a Markdown table."""

import os
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import gpuprim

WORK = 1 << 22

Lengths = np.ndarray[Any, Any]


def nanoseconds(call: Callable[[], Any], units: int) -> str:
    """The least time of 50 runs, for each unit of work."""
    return f"{1e9 * min(timeit.repeat(call, number=1, repeat=50)) / units:.1f}" if units else ""


def row(lengths: Lengths) -> list[str]:
    """Takes as many of the segments as make up the work."""
    lengths = lengths[: np.searchsorted(np.cumsum(lengths + 1), WORK, side="right")]
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    items = np.ones(offsets[-1], np.float32)
    keys = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    totals = np.empty(len(lengths), np.float32)
    scan = partial(gpuprim.scan, items, out=np.empty_like(items), device="cpu")
    work = len(items) + len(lengths)
    return [
        nanoseconds(partial(gpuprim.reduce, items, segments=offsets, out=totals, device="cpu"), work),
        nanoseconds(partial(scan, segments=offsets), work),
        nanoseconds(partial(scan, segments=gpuprim.Runs(keys)), len(items)),
    ]


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    random = np.random.default_rng(1)
    shapes: dict[str, Lengths] = {
        "one huge segment": np.array([WORK - 1]),
        "0 to 63": random.integers(64, size=WORK),
        "a power law": random.pareto(1.1, size=WORK).astype(np.int64),
        "all 1": np.ones(WORK, np.int64),
        "all 0": np.zeros(WORK, np.int64),
    }
    print("| lengths of segments | reduce | scan | scan by key |\n| --- | ---: | ---: | ---: |")
    for name, lengths in shapes.items():
        print("|", " | ".join([name, *row(lengths)]), "|", flush=True)


if __name__ == "__main__":
    main()

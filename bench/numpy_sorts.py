"""Times the CPU plugin's sort and argsort beside NumPy's, on 2^24 random items. Prints a Markdown table."""

import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import gpuprim

LENGTH = 1 << 24


def medians(calls: list[Callable[[], Any]], runs: int) -> list[float]:
    """In milliseconds. The calls take turns, so that all meet the same load on the machine."""
    times = [[1e3 * timeit.timeit(call, number=1) for call in calls] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*times)]


def main() -> None:
    random = np.random.default_rng(1)
    inputs: list[np.ndarray[Any, Any]] = [
        random.integers(1 << 32, size=LENGTH, dtype=np.uint32),
        random.standard_normal(LENGTH, dtype=np.float32),
        random.integers(1 << 64, size=LENGTH, dtype=np.uint64),
    ]
    print(f"NumPy {np.__version__}\n\n| work | gpuprim, ms | NumPy, ms | times as fast |\n| --- | ---: | ---: | ---: |")
    for name, peer, runs in ("sort", np.sort, 15), ("argsort", partial(np.argsort, kind="stable"), 3):
        for x in inputs:
            calls: list[Callable[[], Any]] = [partial(getattr(gpuprim, name), x, device="cpu"), partial(peer, x)]
            if not np.array_equal(*(call() for call in calls)):
                sys.exit(f"The results differ for {name} of {x.dtype}")
            ours, theirs = medians(calls, runs)
            print(f"| {name} of `{x.dtype}` | {ours:.0f} | {theirs:.0f} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()

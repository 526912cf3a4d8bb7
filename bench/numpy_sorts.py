"""Times the CPU plugin's sort and argsort beside NumPy's, on 2^24 random items. Prints a Markdown table."""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import gpuprim

LENGTH = 1 << 24


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The median of three runs in milliseconds, and the result."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = call()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times), result


def main() -> None:
    random = np.random.default_rng(1)
    inputs: list[np.ndarray[Any, Any]] = [
        random.integers(1 << 32, size=LENGTH, dtype=np.uint32),
        random.standard_normal(LENGTH, dtype=np.float32),
        random.integers(1 << 64, size=LENGTH, dtype=np.uint64),
    ]
    print(f"NumPy {np.__version__}\n\n| work | gpuprim, ms | NumPy, ms | times as fast |\n| --- | ---: | ---: | ---: |")
    for name, peer in ("sort", np.sort), ("argsort", partial(np.argsort, kind="stable")):
        for x in inputs:
            ours, found = timed(partial(getattr(gpuprim, name), x, device="cpu"))
            theirs, expected = timed(partial(peer, x))
            if not np.array_equal(found, expected):
                sys.exit(f"The results differ for {name} of {x.dtype}")
            print(f"| {name} of `{x.dtype}` | {ours:.0f} | {theirs:.0f} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()

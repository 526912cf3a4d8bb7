"""Times gpuprim beside PyTorch, from Python, with the allocation of results. Prints a Markdown table.

Usage: python bench/python.py [DEVICE], where DEVICE is PyTorch's name for one; by default "cuda".
"""

import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch

import gpuprim

ROWS = 1024
Work = Callable[[torch.Tensor], torch.Tensor]


def as_rows(x: torch.Tensor) -> torch.Tensor:
    return x.view(ROWS, -1)


def sort_with_indices(x: torch.Tensor) -> torch.Tensor:
    indices = gpuprim.transform(x, "i")
    return gpuprim.sort_by_key(x, indices, out=(torch.empty_like(x), indices))[0]


def torch_sort(x: torch.Tensor) -> torch.return_types.sort:
    return torch.sort(x, stable=True)


# The work, ours and PyTorch's. torch.sort always gives both values and indices.
CASES: list[tuple[str, Work, Work]] = [
    ("sort", gpuprim.sort, lambda x: torch_sort(x).values),
    ("argsort", gpuprim.argsort, lambda x: torch_sort(x).indices),
    ("sort, with indices", sort_with_indices, lambda x: torch_sort(x).values),
    ("top 100", lambda x: gpuprim.top_k(x, 100)[0], lambda x: torch.topk(x, 100).values),
    (f"top 8 of {ROWS} rows", lambda x: gpuprim.top_k(as_rows(x), 8)[0], lambda x: torch.topk(as_rows(x), 8).values),
    ("cumsum", gpuprim.scan, lambda x: torch.cumsum(x, 0)),
]


def microseconds(call: Callable[[], object], synchronize: Callable[[], object]) -> float:
    """The median, over 5 batches of about 10 ms, of the time for each call."""

    def batch(calls: int) -> float:
        synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        synchronize()
        return (time.perf_counter() - start) / calls

    calls = max(1, int(0.01 / batch(2)))
    return 1e6 * statistics.median(batch(calls) for _ in range(5))


def main() -> None:
    device = torch.device(sys.argv[1] if len(sys.argv) > 1 else "cuda")
    on_gpu = device.type == "cuda"
    synchronize = partial(torch.cuda.synchronize, device) if on_gpu else lambda: None
    torch.manual_seed(0)
    inputs = [torch.randn(1 << bits, device=device) for bits in ((14, 20, 26) if on_gpu else (14, 18))]
    synchronize()

    def warm_up(ours: Work) -> None:
        # A stream for each, since calls on one stream would compile one after another.
        with torch.cuda.stream(torch.cuda.Stream(device) if on_gpu else None):
            for x in inputs:
                ours(x)

    with ThreadPoolExecutor(len(CASES)) as pool:
        list(pool.map(warm_up, [ours for _, ours, _ in CASES]))
    synchronize()

    name = torch.cuda.get_device_name(device) if on_gpu else "CPU"
    print(f"{name}, PyTorch {torch.__version__}, normal float32\n")
    print("| work | items | gpuprim, µs | PyTorch, µs | times as fast |\n| --- | ---: | ---: | ---: | ---: |")
    wrong = []
    for work, ours, theirs in CASES:
        for x in inputs:
            found, expected = ours(x), theirs(x)
            # Sums are rounded in another order.
            tolerance = 1e-3 * expected.abs().max() if work == "cumsum" else 0
            if (found - expected).abs().max() > tolerance:
                wrong.append(f"{work} of {x.numel()}")
            mine, other = (microseconds(partial(call, x), synchronize) for call in (ours, theirs))
            print(
                f"| {work} | 2^{x.numel().bit_length() - 1} | {mine:.0f} | {other:.0f} | {other / mine:.2f} |",
                flush=True,
            )
    if wrong:
        sys.exit(f"The results differ for: {', '.join(wrong)}")


if __name__ == "__main__":
    main()

"""Times PyTorch's nearest equivalents of our kernels, as rows of gpu-bench's table."""

import statistics
from collections.abc import Callable
from functools import partial

import torch  # type: ignore[import-not-found, unused-ignore]

FLOATS = 2**28
WORDS = 100_000_000


def milliseconds(work: Callable[[], object]) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end))


def report(what: str, count: int, work: Callable[[], object]) -> None:
    work()
    median = statistics.median(milliseconds(work) for _ in range(7))
    print(f"| {what} | {count / median / 1e6:.1f} G/s | {median:.3f} ms |")


def main() -> None:
    floats = torch.rand(FLOATS, device="cuda")
    for k in (100, 1_000_000):
        report(f"`torch.topk`, 2^28 floats, K = {k}", FLOATS, partial(torch.topk, floats, k))
    words = torch.randint(2**63 - 1, (WORDS,), device="cuda")
    report("`torch.sort`, stable, 100M words", WORDS, partial(torch.sort, words, stable=True))
    report("`torch.unique`, 100M 32-bit keys", WORDS, partial(torch.unique, words.int()))


if __name__ == "__main__":
    main()

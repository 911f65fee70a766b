"""The NumPy peer: prints the 100 best of the (u32, f32) records in a file, by a running cutoff."""

import sys

import numpy as np

LIMIT = 100
BLOCK = 1 << 18

records = np.memmap(sys.argv[1], dtype=[("id", "<u4"), ("score", "<f4")], mode="r").view(np.ndarray)
best = records[:0]
for start in range(0, len(records), BLOCK):
    block = records[start : start + BLOCK]
    if len(best) == LIMIT:
        block = block[np.flatnonzero(block["score"] > best["score"][-1])]
    best = np.concatenate([best, block])
    best = best[np.argsort(-best["score"], kind="stable")[:LIMIT]]
for number, score in best:
    print(number, score, sep="\t")

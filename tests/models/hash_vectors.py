"""Holds the model of the native hash, and gpartition, to the vectors in a file and to each other."""

import random
import struct
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from native import column_key, float_key, integer_key, join_columns, native_hash, part_of

MOST_PARTS = 2**31 - 1


def check_parts(rows, keys, options, seed):
    command = ["gpartition", f"--hash={MOST_PARTS}", f"--seed={seed}", "--tag", "--to=tsv", *options]
    lines = subprocess.run(command, input=b"".join(rows), stdout=subprocess.PIPE, check=True).stdout
    for row, key, line in zip(rows, keys, lines.splitlines(), strict=True):
        assert int(line.split(b"\t")[-1]) == part_of(key, MOST_PARTS, seed), (command, row)


def check_file(path):
    groups = defaultdict(list)
    for line in Path(path).read_bytes().splitlines()[1:]:
        types, seed, key, hashed, *fields = line.split(b"\t")
        kinds = types.decode().split(",")
        encoded = join_columns([column_key(*pair) for pair in zip(fields, kinds, strict=True)])
        assert (encoded.hex(), native_hash(encoded, int(seed))) == (key.decode(), int(hashed, 16)), line
        columns = ",".join(f"{place}:{kind}" for place, kind in enumerate(kinds, 1))
        groups[columns, int(seed)].append((b"\t".join(fields) + b"\tx\n", encoded))
    assert groups
    for (columns, seed), pairs in groups.items():
        check_parts(*zip(*pairs, strict=True), ["--tsv", "-k", columns], seed)


def check_random():
    rng = random.Random(1)
    texts = [bytes(rng.choices(range(32, 256), k=size)) for size in range(200)]
    check_parts([text + b"\n" for text in texts], texts, [], rng.getrandbits(64))
    numbers = [
        b"%d.%de%d" % (rng.randint(-(10**size), 10**size), rng.randint(0, 10**size), rng.randint(-25, 25))
        for size in range(25)
        for _ in range(20)
    ]
    check_parts([n + b"\n" for n in numbers], [column_key(n, "num") for n in numbers], ["-k", "1:num"], 0)
    for layout, form in {"i8": "b", "u16be": ">H", "i32": "<i", "u64": "<Q", "i64be": ">q"}.items():
        size = struct.calcsize(form)
        rows = [rng.randbytes(size) for _ in range(50)] + [b"\0" * size, b"\xff" * size]
        check_parts(
            rows, [integer_key(*struct.unpack(form, row)) for row in rows], ["-b", layout, "-k", "1"], 0
        )
        check_parts(rows, rows, ["-b", layout], 0)
    floats = [0.0, -0.0, 0.1, -3.0, 2.0**63, -(2.0**63), 2.0**64, -1e30, float("inf"), float("nan")]
    for layout, form in {"f32": "<f", "f64be": ">d"}.items():
        rows = [struct.pack(form, number) for number in floats]
        check_parts(rows, [float_key(*struct.unpack(form, row)) for row in rows], ["-b", layout, "-k", "1"], 0)


if __name__ == "__main__":
    check_file(sys.argv[1]) if sys.argv[1:] else check_random()

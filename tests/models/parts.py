"""Checks random partitions against lists of rows. Usage: parts.py FIRST_SEED COUNT"""

import gzip
import random
import re
import shutil
import struct
import sys
from bisect import bisect_right
from decimal import Decimal
from pathlib import Path

from cases import DIALECTS, Source, expect, random_kinds, run
from native import NULL_WORDS, part_of

# Each mode returns its options, each row's part, and how many parts it fixes.


def by_hash(rng, source):
    count, seed = rng.choice([1, 3, 16]), rng.choice([0, rng.getrandbits(64)])
    parts = [part_of(source.key(row), count, seed) for row in source.rows]
    return [f"--hash={count}", f"--seed={seed}", *source.options()], parts, count


def value_of(source, row, index):
    """A key column as it sorts, or None if it is null."""
    value, kind = row.values[index], source.kinds[index]
    if source.dialect.binary:
        return struct.unpack("<h", value)[0]
    if kind == "num":
        return None if value.lower() in NULL_WORDS else Decimal(value.decode())
    return value.lower() if kind == "icase" else value


def name_of(source, row, index):
    value = value_of(source, row, index)
    text = b"%d" % value if source.dialect.binary else b"" if value is None else row.values[index]
    return (
        re.sub(rb"""^[._-]|[\0-\x1f\x7f"#%'*/:=?\\{[\]^]""", lambda m: b"%%%02X" % m[0][0], text).decode()
        or "_empty"
    )


def by_value(rng, source):
    names = {}
    for row in source.rows:
        names.setdefault(source.key(row), "/".join(name_of(source, row, index) for index in source.keys))
    return ["--by-value", *source.options()], [names[source.key(row)] for row in source.rows], 0


def between(source, bounds):
    values = [value_of(source, row, source.keys[0]) for row in source.rows]
    return [len(bounds) if value is None else bisect_right(bounds, value) for value in values]


def sorted_keys(source):
    return sorted(value for row in source.rows if (value := value_of(source, row, source.keys[0])) is not None)


def by_range(rng, source):
    bounds = sorted(set(rng.choices(sorted_keys(source) or [0], k=4)))
    words = [bound.decode().replace(",", "\\,") if isinstance(bound, bytes) else str(bound) for bound in bounds]
    return ["--range=" + ",".join(words), *source.options()], between(source, bounds), len(bounds) + 1


def by_quantiles(rng, source):
    count, keys = rng.choice([1, 2, 7]), sorted_keys(source) or [0]
    bounds = [keys[i * len(keys) // count] for i in range(1, count)]
    return [f"--quantiles={count}", *source.options()], between(source, bounds), count


def by_rows(rng, source):
    size = rng.choice([3, 25, 1000])
    return [f"--rows={size}", *source.reading()], [i // size for i in range(len(source.rows))], 0


def by_size(rng, source):
    limit, parts, part, filled = rng.choice([30, 200, 900]), [], -1, 0
    for row in source.rows:
        size = len(source.dialect.text([row]))
        if part < 0 or filled + size > limit:
            part, filled = part + 1, len(source.text([]))
        filled += size
        parts.append(part)
    return [f"--size={limit}", *source.reading()], parts, 0


def round_robin(rng, source):
    count = rng.choice([1, 4, 13])
    return [f"--round-robin={count}", *source.reading()], [i % count for i in range(len(source.rows))], count


MODES = [by_hash, by_value, by_range, by_quantiles, by_rows, by_size, round_robin]


def check_directory(rng, source, options, parts, count):
    packed = rng.random() < 0.25
    shutil.rmtree("parts", ignore_errors=True)
    run(rng, ["gpartition", *options, *["--gzip"] * packed, "--no-sync", "-o", "parts"], source.text())
    manifest, paths = "path\trows\tbytes\n", {".manifest.tsv"}
    for part in range(count) or dict.fromkeys(parts):
        rows = [row for row, own in zip(source.rows, parts, strict=True) if own == part]
        path = (
            f"{part if isinstance(part, str) else f'part-{part:05}'}.{source.dialect.extension}{'.gz' * packed}"
        )
        content = Path("parts", path).read_bytes()
        expect(gzip.decompress(content) if packed else content, source.text(rows))
        manifest += f"{path}\t{len(rows)}\t{len(source.text(rows))}\n"
        paths.add(path)
    lines = Path("parts/.manifest.tsv").read_text().split("\n")
    expect("\n".join("\t".join(line.split("\t")[:3]) for line in lines), manifest)
    expect({str(path.relative_to("parts")) for path in Path("parts").rglob("*") if path.is_file()}, paths)


def check_tags(rng, source, options, parts):
    dialect, order = source.dialect, list(dict.fromkeys(parts))
    if dialect.binary:
        tags = [struct.pack("<I", order.index(part) if isinstance(part, str) else part) for part in parts]
    else:
        tags = [b"part"] * len(source.header) + [str(part).encode() for part in parts]
    rows = [row + dialect.written([tag]) for row, tag in zip(source.header + source.rows, tags, strict=True)]
    expect(run(rng, ["gpartition", *options, "--tag"], source.text()), dialect.text(rows))


def check_selection(rng, source, options, parts):
    first, last = sorted(rng.choices(parts, k=2))
    rows = [row for row, part in zip(source.rows, parts, strict=True) if first <= part <= last]
    expect(run(rng, ["gpartition", *options, f"--select={first}-{last}"], source.text()), source.text(rows))


def check(seed):
    print("seed", seed)
    rng, mode = random.Random(seed), MODES[seed % len(MODES)]
    kinds = random_kinds(rng)[: 1 if mode in (by_range, by_quantiles) else 3]
    source = Source(rng, DIALECTS[seed % len(DIALECTS)], kinds, rng.choice([1, 20, 150]), b"p")
    options, parts, count = mode(rng, source)
    check_directory(rng, source, options, parts, count)
    check_tags(rng, source, options, parts)
    if mode is not by_value:
        check_selection(rng, source, options, parts)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        check(seed)

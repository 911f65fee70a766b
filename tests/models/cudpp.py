"""After the idea of CUDPP's hash table test rig: tables of binary keys at several loads, asked for a mix of
keys that are there and keys that are not. Usage: cudpp.py CHECK KEY_COUNT"""

import random
import subprocess
import sys
from array import array
from itertools import chain

SPACES = ["1.05", "1.15", "1.25", "1.5", "2"]
MISS_PERCENTS = range(0, 101, 10)
ALL_ONES = 2**32 - 1


def records(*columns):
    """Interleaves columns of u32."""
    words = array("I", bytes(4 * len(columns) * len(columns[0])))
    for place, column in enumerate(columns):
        words[place :: len(columns)] = array("I", column)
    return words.tobytes()


def distinct_keys(rng, count):
    """Keys to store, and as many others. An odd factor and a shift both permute the 32-bit words."""
    factor, start = rng.getrandbits(32) | 1, rng.getrandbits(32)
    keys = [(word := (start + i * factor) & ALL_ONES) ^ word >> 15 for i in range(2 * count)]
    return keys[:count], keys[count:]


def mixed_queries(rng, present, absent):
    """A stretch of queries for each share of misses."""
    size, queries = min(len(present) // len(MISS_PERCENTS) + 10, 10000), []
    for percent in MISS_PERCENTS:
        misses = size * percent // 100
        stretch = rng.choices(absent, k=misses) + rng.choices(present, k=size - misses)
        rng.shuffle(stretch)
        queries += stretch
    return queries


def build(rows, layout, *options):
    with open("t.ght", "wb") as table:
        subprocess.run(["ghash-build", "-b", layout, "-k", "1", *options], input=rows, stdout=table, check=True)


def query(keys, *options):
    return subprocess.check_output(["ghash-query", "-b", "u32", *options, "t.ght"], input=keys)


def check_basic(rng, present, absent, spaces):
    """A key's value is its complement."""
    rows = records(present, [key ^ ALL_ONES for key in present])
    queries, missing = mixed_queries(rng, present, absent), set(absent)
    keys = records(present + queries)
    expected = rows + records(queries, [0 if key in missing else key ^ ALL_ONES for key in queries])
    misses = records([key for key in queries if key in missing])
    for space in spaces:
        build(rows, "u32,u32", f"--space={space}")
        assert query(keys, "-l") == expected, space
        assert query(records(queries), "-v") == misses, space


def basic(rng, count):
    check_basic(rng, *distinct_keys(rng, count), SPACES)


def patterns(rng, count):
    for stride in (1, 256, 2**32 // count):
        present = list(range(0, count * stride, stride))
        check_basic(rng, present, [key + 1 if stride > 1 else key + count for key in present], ["1.05"])
    for present, absent in [([0], [1, ALL_ONES]), ([ALL_ONES], [0, ALL_ONES - 1]), ([ALL_ONES, 0], [1])]:
        check_basic(rng, present, absent, ["1.05", "8"])
    for mode in ("basic", "compacting", "multivalue"):
        build(b"", "u32", "-m", mode)
        assert query(records([0, 1, ALL_ONES]), "-v") == records([0, 1, ALL_ONES]), mode


def repeated_keys(rng, count):
    """For each multiplicity from 1 to 2048: a --space, the keys of `count` rows, and queries."""
    present, absent = distinct_keys(rng, count)
    for power in range(12):
        distinct = present[: count >> power]
        keys = rng.choices(distinct, k=count) if power else distinct
        yield f"--space={SPACES[power % len(SPACES)]}", keys, mixed_queries(rng, distinct, absent)


def compacting(rng, count):
    for space, keys, queries in repeated_keys(rng, count):
        ids = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        build(records(keys), "u32", "-m", "compacting", space)
        hits = [key for key in queries if key in ids]
        assert query(records(queries)) == records(hits, [ids[key] for key in hits], [0] * len(hits)), len(ids)
        assert query(records(range(len(ids) + 1)), "--decode", "--replace") == records(list(ids)), len(ids)


def multivalue(rng, count):
    for space, keys, queries in repeated_keys(rng, count):
        rows = {}
        for place, key in enumerate(keys):
            rows.setdefault(key, []).extend((key, place))
        build(records(keys, range(count)), "u32,u32", "-m", "multivalue", space)
        expected = array("I", chain.from_iterable(rows.get(key, []) for key in queries))
        assert query(records(queries)) == expected.tobytes(), len(rows)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (basic, patterns, compacting, multivalue)}
    checks[sys.argv[1]](random.Random(1), int(sys.argv[2]))

"""Binary records, against struct."""

import math
import struct
from collections import Counter

from trial import Trial, lines

CODES = {"i8": "b", "i16": "h", "i32": "i", "i64": "q", "u8": "B", "u16": "H", "u32": "I", "u64": "Q"}
CODES |= {"f32": "f", "f64": "d", "b1": "1s", "b7": "7s", "b8": "8s", "b19": "19s"}
MINIMA = {f"i{bits}": -(1 << bits - 1) for bits in (8, 16, 32, 64)} | {"f32": 2.0**-126, "f64": 2.0**-1022}


def random_patterns(rng, size, count):
    """Little-endian, and near the edges: of the sign, of the exponent, and of what fits one sort word."""
    bits = size * 8
    edges = [0, 1 << bits - 1, 1 << 60, 15 << 60, rng.getrandbits(bits), rng.getrandbits(bits)]
    edges += [0x7F800000, 0xFF800000, 1 << 23] if size == 4 else [0x7FF << 52, 0xFFF << 52, 1 << 52]
    numbers = [rng.choice(edges) + rng.choice([0, 0, 1, -1, 2, 256]) for _ in range(count)]
    numbers = [rng.getrandbits(bits) if rng.random() < 0.3 else number for number in numbers]
    return [(number % (1 << bits)).to_bytes(size, "little") for number in numbers]


def keys(rng):
    kind = rng.choice(list(CODES))
    big = kind[0] != "b" and rng.random() < 0.5
    patterns = random_patterns(rng, struct.calcsize("<" + CODES[kind]), rng.choice([5, 60, 3000]))
    values = [struct.unpack("<" + CODES[kind], pattern)[0] for pattern in patterns]
    nulls, options = [], []
    if kind[0] != "b" and rng.random() < 0.4:
        nulls, options = [values[0], MINIMA.get(kind)], [f"--null={values[0]!r}", "--null=min"]
    values = [None if value != value or value in nulls else value for value in values]
    before, after = rng.choice([0, 0, 1, 3, 8]), rng.choice([0, 0, 2, 5])
    fields = [pattern[::-1] if big else pattern for pattern in patterns]
    records = [rng.randbytes(before) + field + rng.randbytes(after) for field in fields]
    layout = f"x{before}," * bool(before) + kind + "be" * big + f",b{after}" * bool(after)
    arguments, data = ["gtopk", "-b", layout, "-k1", *options], b"".join(records)

    ascending, limit = rng.random() < 0.5, rng.choice([1, 10, 100, len(values)])
    order = rng.choice(["first", "last", "drop"])
    absent = [i for i, value in enumerate(values) if value is None]
    present = sorted(set(range(len(values))) - set(absent))
    present.sort(key=values.__getitem__, reverse=not ascending)
    places = {"first": absent + present, "last": present + absent, "drop": present}[order][:limit]
    trial = Trial(rng, [*arguments, f"-n{limit}", f"--nulls={order}", *["-a"] * ascending], data, False)
    trial.prints(b"".join(records[i] for i in places))

    first = dict(reversed(list(zip(values, fields, strict=True))))
    counts = Counter(values).most_common()
    trial = Trial(rng, [*arguments, "-cnall"], data, False)
    trial.prints(b"".join(struct.pack("<Q", n) + first[value] for value, n in counts))


def narrowed(value):
    try:
        return struct.unpack("<f", struct.pack("<f", value))[0]
    except OverflowError:
        return math.inf


def shortest_f32(value):
    """The double with the fewest digits that rounds to this float, and of those the nearest."""
    for precision in range(9 if math.isfinite(value) else 0):
        digits, exponent = f"{value:.{precision}e}".replace(".", "").split("e")
        for step in (0, 1, -1):
            candidate = math.copysign(float(f"{int(digits) + step}e{int(exponent) - precision}"), value)
            if narrowed(candidate) == value:
                return candidate
    return value


def printed(rng):
    """Powers of two are where the shortest decimal is not always the nearest one."""
    doubles = [struct.unpack("<d", pattern)[0] for pattern in random_patterns(rng, 8, 300)]
    doubles += [2.0**power for power in rng.sample(range(-1074, 1024), 600)]
    doubles += [float(f"{rng.randrange(-999, 999)}e{rng.randint(-9, 18)}") for _ in range(300)]
    floats = [struct.unpack("<f", pattern)[0] for pattern in random_patterns(rng, 4, 623)]
    floats += [2.0**power for power in range(-149, 128)] + [narrowed(value) for value in doubles[-300:]]
    rows = [
        (d, f, rng.getrandbits(64), rng.getrandbits(64) - 2**63) for d, f in zip(doubles, floats, strict=True)
    ]
    data = b"".join(struct.pack("<BdfQq", 0, *row) for row in rows)
    texts = [
        [repr(value).removesuffix(".0") for value in (0, d, shortest_f32(f), *rest)] for d, f, *rest in rows
    ]
    trial = Trial(rng, ["gtopk", "-nall", "--to=csv", "-bu8,f64,f32,u64,i64"], data, False)
    trial.prints(lines(",".join(text) for text in texts))

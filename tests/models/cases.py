"""Seeded random rows in every dialect, and a runner that varies how the work is cut up."""

import os
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from native import column_key, integer_key, join_columns


@dataclass
class Row:
    """Values, the fields that hold them, and a line end."""

    values: list
    fields: list
    end: bytes

    def pick(self, columns):
        return Row([self.values[i] for i in columns], [self.fields[i] for i in columns], self.end)

    def __add__(self, other):
        return Row(self.values + other.values, self.fields + other.fields, self.end)


@dataclass
class Dialect:
    options: list
    delimiter: bytes
    letters: bytes
    ends: tuple = (b"\n", b"\r\n")
    quotes: bool = False
    extension: str = "csv"
    binary = False

    def field(self, value):
        if self.quotes and any(byte in value for byte in self.delimiter + b'"\r\n'):
            return quoted(value)
        return b"-" if not value and self.delimiter == b" " else value

    def written(self, values, end=b""):
        """The row that a command makes of these values."""
        return Row(values, [self.field(value) for value in values], end)

    def converted(self, row, origin):
        return row if origin is self else self.written(row.values, row.end)

    def numbers(self, *numbers):
        return self.written([b"%d" % number for number in numbers])

    def text(self, rows):
        return b"".join(self.delimiter.join(row.fields) + row.end for row in rows)

    def layout(self, width):
        return self.options

    def random_value(self, rng, kind):
        """Keys have few values and many spellings. A kind of None is no key."""
        if kind == "num":
            return rng.choice([b"%d", b"%d.0", b"%d0e-1", b"%d.5", b"NA%.0a"]) % rng.randint(-4, 9)
        if kind:
            return bytes(rng.choices(b"aA" + self.letters[:2], k=rng.randint(self.delimiter == b" ", 3)))
        return b"v" + bytes(rng.choices(self.letters, k=rng.choice([0, 1, 3, 8, 17, 70])))

    def random_row(self, rng, kinds):
        values = [self.random_value(rng, kind) for kind in kinds]
        fields = [quoted(v) if self.quotes and rng.random() < 0.2 else self.field(v) for v in values]
        return Row(values, fields, rng.choice(self.ends))

    def key(self, row, columns, kinds):
        return join_columns([column_key(row.values[i], kinds[i]) for i in columns])


class Binary(Dialect):
    """Every column is an i16."""

    binary = True

    def written(self, values, end=b""):
        return Row(values, [value.ljust(2, b"\0") for value in values], b"")

    def numbers(self, *numbers):
        return self.written([struct.pack("<Q", number) for number in numbers])

    def layout(self, width):
        return ["-b", ",".join(["i16"] * width)]

    def random_value(self, rng, kind):
        return struct.pack("<h", rng.randint(-9, 9) * 1285) if kind else rng.randbytes(2)

    def key(self, row, columns, kinds):
        return join_columns([integer_key(*struct.unpack("<h", row.values[i])) for i in columns])


def quoted(value):
    return b'"' + value.replace(b'"', b'""') + b'"'


CSV = Dialect(["--csv"], b",", b'",\n\r\t ;x\xff', quotes=True)
SEMICOLONS = Dialect(["-t", ";"], b";", b'";\n, x', quotes=True)
TSV = Dialect(["--tsv"], b"\t", b'",\\ ;x\xff', extension="tsv")
WORDS = Dialect(["-w"], b" ", b'",;x', extension="txt")
ZEROS = Dialect(["--tsv", "-z"], b"\t", b'"\n\r x', (b"\0",), extension="tsv")
BINARY = Binary([], b"", b"", (b"",), extension="bin")
DIALECTS = [CSV, SEMICOLONS, TSV, WORDS, ZEROS, BINARY]


class Source:
    """Random rows with key columns of the given types at random places, perhaps under a header."""

    def __init__(self, rng, dialect, key_kinds, count, letter):
        self.dialect = dialect
        self.width = len(key_kinds) + rng.randint(1, 3)
        self.keys = rng.sample(range(self.width), len(key_kinds))
        self.others = [i for i in range(self.width) if i not in self.keys]
        self.kinds = [key_kinds[self.keys.index(i)] if i in self.keys else None for i in range(self.width)]
        self.rows = [dialect.random_row(rng, self.kinds) for _ in range(count)]
        self.header = []
        if not dialect.binary and rng.random() < 0.5:
            names = [b"%s%d" % (letter, i) for i in range(self.width)]
            self.header = [dialect.written(names, rng.choice(dialect.ends))]

    def key(self, row):
        return self.dialect.key(row, self.keys, self.kinds)

    def options(self, typed=True):
        typed = typed and not self.dialect.binary
        columns = ",".join(f"{i + 1}:{self.kinds[i]}" if typed else f"{i + 1}" for i in self.keys)
        return [*self.reading(), "-k", columns]

    def reading(self):
        return self.dialect.layout(self.width) + ["-H"] * len(self.header)

    def text(self, rows=None):
        return self.dialect.text(self.header + (self.rows if rows is None else rows))


def random_kinds(rng):
    return rng.choices(["str", "str", "icase", "num"], k=rng.choice([1, 1, 2, 3]))


def run(rng, command, data):
    """Runs a command on the data, as a file or a pipe, at a random chunk size, thread count and SIMD level."""
    tuning = {
        "GFILTERS_CHUNK": str(rng.choice([1 + len(data) // 40, 1 + len(data) // 3, 1 << 20])),
        "GFILTERS_THREADS": rng.choice(["1", "2", "5"]),
        "GFILTERS_SIMD": rng.choice(["scalar", "sse2", "avx2", "avx512", "neon"]),
    }
    Path("input").write_bytes(data)
    command = [*command, rng.choice(["input", "-"])]
    print(tuning, command)
    return subprocess.run(
        command, input=data, env=os.environ | tuning, stdout=subprocess.PIPE, check=True
    ).stdout


def expect(actual, expected):
    assert actual == expected, f"got\n{actual!r}\nin place of\n{expected!r}"

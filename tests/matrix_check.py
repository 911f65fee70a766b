"""Splits and merges seeded random matrices of one kind, and checks every part against Python's slices.

Usage: matrix_check.py KIND SEED ROUNDS, in an empty folder. The npy() function also serves other tests.
"""

import ast
import gzip
import json
import os
import random
import struct
import subprocess
import sys
from pathlib import Path


def npy(descr, shape, data, fortran=False, version=1):
    text = repr({"descr": descr, "fortran_order": fortran, "shape": shape})
    header = text.encode("utf-8" if version == 3 else "latin-1") + b"\n"
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


def parse_npy(content):
    end = 10 + struct.unpack("<H", content[8:10])[0]
    assert content[:8] == b"\x93NUMPY\1\0" and end % 64 == 0
    return ast.literal_eval(content[10:end].decode()), content[end:]


def number(rng):
    return rng.choice(["1.50", "-2e0", "+7", "007", "0", str(rng.random()), str(rng.randint(-999, 999))])


def negated(text):
    return text[1:] if text[0] == "-" else "-" + text.lstrip("+")


def mirrored(value, symmetry):
    if symmetry == "skew-symmetric":
        return [negated(word) for word in value]
    return [value[0], negated(value[1])] if symmetry == "hermitian" else value


def lines(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


def untidy(rng, rows):
    """The same lines as someone might have saved them."""
    end, gap = rng.choice(["\n", "\r\n"]), rng.choice([" ", "\t", "  "])
    text = "".join(gap.join(map(str, row)) + rng.choice([end] * 9 + [" " + end + end]) for row in rows)
    return (rng.choice(["", "\ufeff"]) + (text.rstrip() if rng.random() < 0.3 else text)).encode()


class Matrix:
    """A kind sets `extension`, `options` and `saved`, and renders any slice."""

    options = ()

    def __init__(self, rng, rows, columns):
        self.rows, self.columns = rows, columns
        self.fill(rng)

    def parse(self, content):
        return content

    def metadata(self, rows, columns):
        return None

    def merged(self, tiles):
        return self.render(range(self.rows), range(self.columns))


class Dense(Matrix):
    def fill(self, rng):
        self.delimiter, self.end = rng.choice(",;\t"), rng.choice(["\n", "\r\n"])
        self.extension = "tsv" if self.delimiter == "\t" else "csv"
        odd = ["", '3" nail'] + ([] if self.delimiter == "\t" else ['"a,;""b"', '"x\ny"'])
        share = rng.choice([0, 0.2]) * (self.columns > 1)
        self.names = [f"c{j}" for j in range(self.columns)] if rng.random() < 0.4 else []
        self.values = [
            [rng.choice(odd) if rng.random() < share else number(rng) for _ in range(self.columns)]
            for _ in range(self.rows)
        ]
        self.options = ["-t", self.delimiter] + ["-H"] * bool(self.names)
        self.saved = self.merged(None)

    def render(self, rows, columns):
        chosen = [self.names] * bool(self.names) + [self.values[i] for i in rows]
        return "".join(self.delimiter.join(row[j] for j in columns) + self.end for row in chosen).encode()

    def metadata(self, rows, columns):
        return {"format": "csv", "header": bool(self.names), "sep": self.delimiter}


class Raw(Matrix):
    extension = "bin"

    def fill(self, rng):
        layout, size = rng.choice([("u8", 1), ("i16be", 2), ("b3", 3), ("f32", 4), ("f64", 8), ("b40", 40)])
        self.values = [[rng.randbytes(size) for _ in range(self.columns)] for _ in range(self.rows)]
        self.options = ["-b", layout, f"--shape={self.rows}x{self.columns}"]
        self.saved = self.merged(None)

    def render(self, rows, columns):
        return b"".join(self.values[i][j] for i in rows for j in columns)


class Numpy(Matrix):
    extension = "npy"
    parse = staticmethod(parse_npy)

    def fill(self, rng):
        self.descr = rng.choice(["|b1", "<f2", ">i4", "<f8", ">f8", "<c16"])
        self.fortran, self.flat = rng.random() < 0.5, self.columns == 1 and rng.random() < 0.7
        size = int(self.descr[2:])
        self.values = [[rng.randbytes(size) for _ in range(self.columns)] for _ in range(self.rows)]
        header, data = self.merged(None)
        self.saved = npy(self.descr, header["shape"], data, self.fortran, rng.randint(1, 3))

    def render(self, rows, columns):
        places = [(i, j) for i in rows for j in columns]
        places.sort(key=lambda place: place[::-1] if self.fortran else place)
        shape = (len(rows),) if self.flat else (len(rows), len(columns))
        header = {"descr": self.descr, "fortran_order": self.fortran, "shape": shape}
        return header, b"".join(self.values[i][j] for i, j in places)


class Cells(Matrix):
    extension = "ijv"

    def scatter(self, rng, words):
        places = [(i, j) for i in range(self.rows) for j in range(self.columns)]
        chosen = rng.sample(places, int(len(places) * rng.choice([0, 0.02, 0.2, 0.7])))
        return [(i, j, [number(rng) for _ in range(words)]) for i, j in chosen]

    def fill(self, rng):
        self.entries = self.scatter(rng, 1)
        self.options = ["--cells", f"--shape={self.rows}x{self.columns}"]
        self.saved = untidy(rng, [(i + 1, j + 1, *value) for i, j, value in self.entries])

    def within(self, rows, columns):
        return [entry for entry in self.entries if entry[0] in rows and entry[1] in columns]

    def wrap(self, rows, columns, entries):
        return lines(entries) or b"0 0 0\n"

    def render(self, rows, columns):
        local = [(i - rows[0] + 1, j - columns[0] + 1, *value) for i, j, value in self.within(rows, columns)]
        return self.wrap(len(rows), len(columns), local)

    def metadata(self, rows, columns):
        return {
            "format": "text",
            "nnz": sum(float(value[0]) != 0 for _, _, value in self.within(rows, columns)),
        }

    def merged(self, tiles):
        entries = [(i + 1, j + 1, *value) for tile in tiles for i, j, value in self.within(*tile)]
        return self.wrap(self.rows, self.columns, entries)


class Market(Matrix):
    extension = "mtx"

    def choose_banner(self, rng, fields):
        self.field = rng.choice(fields)
        self.words = {"pattern": 0, "complex": 2}.get(self.field, 1)
        self.symmetry = rng.choice(["general", "symmetric", "skew-symmetric", "hermitian"][: 2 + self.words])
        self.columns = self.columns if self.symmetry == "general" else self.rows

    def banner(self, symmetry="general"):
        return "%%MatrixMarket", "matrix", self.layout, self.field, symmetry

    def is_stored(self, i, j):
        return self.symmetry == "general" or i > j or (i == j and self.symmetry != "skew-symmetric")

    def metadata(self, rows, columns):
        return None


class Coordinate(Market, Cells):
    layout = "coordinate"

    def fill(self, rng):
        self.choose_banner(rng, ["real", "integer", "complex", "pattern"])
        stored = [entry for entry in self.scatter(rng, self.words) if self.is_stored(*entry[:2])]
        self.entries = []
        for i, j, value in stored:
            self.entries.append((i, j, value))
            if i != j and self.symmetry != "general":
                self.entries.append((j, i, mirrored(value, self.symmetry)))
        top = [self.banner(self.symmetry), ["% a comment"], (self.rows, self.columns, len(stored))]
        self.saved = untidy(rng, top + [(i + 1, j + 1, *value) for i, j, value in stored])

    def wrap(self, rows, columns, entries):
        return lines([self.banner(), (rows, columns, len(entries)), *entries])


class Array(Market):
    layout = "array"

    def fill(self, rng):
        self.choose_banner(rng, ["real", "integer", "complex"])
        places = [(i, j) for j in range(self.columns) for i in range(self.rows) if self.is_stored(i, j)]
        self.stored = {place: [number(rng) for _ in range(self.words)] for place in places}
        self.saved = untidy(rng, [self.banner(self.symmetry), (self.rows, self.columns), *self.stored.values()])

    def value(self, i, j):
        if self.is_stored(i, j):
            return self.stored[i, j]
        return ["0"] * self.words if i == j else mirrored(self.stored[j, i], self.symmetry)

    def render(self, rows, columns):
        values = [self.value(i, j) for j in columns for i in rows]
        return lines([self.banner(), (len(rows), len(columns)), *values])


def choose_format(index, m, n):
    """The options, and the steps in rows and columns that they mean."""
    return [
        (["--matrix=NONE"], None, None),
        (["--matrix=ROW_WISE"], 1, None),
        (["--matrix=COLUMN_WISE"], None, 1),
        (["--matrix=ROW_BLOCK_WISE", f"--block-size={m}"], m, None),
        (["--matrix=COLUMN_BLOCK_WISE", f"--block-size={n}"], None, n),
        ([f"--matrix=ROW_BLOCK_WISE_N,{m}"], m, None),
        ([f"--matrix=COLUMN_BLOCK_WISE_N,{n}"], None, n),
        ([f"--matrix=BLOCK_WISE_M_N,{m},{n}"], m, n),
    ][index % 8]


def bands(extent, step):
    return [range(extent)[start : start + (step or extent)] for start in range(0, extent, step or extent)]


def check_part(matrix, listing, name, rows, columns):
    path = Path("parts", name)
    content = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    count = len(matrix.within(rows, columns)) if isinstance(matrix, Cells) else len(rows)
    numbers = [count, len(content), rows[0] + 1, columns[0] + 1, len(rows), len(columns)]
    numbers += [path.stat().st_size] if name.endswith(".gz") else []
    assert listing.split("\t") == [name, *map(str, numbers)], (listing, name, numbers)
    assert matrix.parse(content) == matrix.render(rows, columns), name
    if metadata := matrix.metadata(rows, columns):
        shape = {"data_type": "matrix", "value_type": "double", "rows": len(rows), "cols": len(columns)}
        assert json.loads(Path(f"{path}.mtd").read_text()) == shape | metadata, name


def check_round(kind, rng, index):
    matrix = kind(rng, *(rng.choice([1, rng.randint(2, 9), rng.randint(10, 70)]) for _ in "rc"))
    m, n = (rng.randint(1 + extent // 8, extent + 1) for extent in (matrix.rows, matrix.columns))
    options, row_step, column_step = choose_format(index, m, n)
    suffix = rng.choice(["", "", ".gz"])
    options += [*matrix.options, f"--threads={rng.randint(1, 4)}", *["--gzip"] * bool(suffix)]
    source = rng.choice(["-", "input", "input.gz"])
    environment = os.environ | {"GFILTERS_CHUNK": str(rng.choice([61, 700, 9000, 1 << 18]))}
    print(index, matrix.rows, matrix.columns, source, environment["GFILTERS_CHUNK"], options, flush=True)
    Path("input").write_bytes(matrix.saved)
    Path("input.gz").write_bytes(gzip.compress(matrix.saved, 1))
    command = ["gpartition", *options, "--force", "--allow-empty", "--no-sync", "-o", "parts", source]
    subprocess.run(command, input=matrix.saved, env=environment, check=True)

    header, *listings = Path("parts/.manifest.tsv").read_text().splitlines()
    across = bands(matrix.columns, column_step)
    tiles = [(rows, columns) for rows in bands(matrix.rows, row_step) for columns in across]
    assert header == "path\trows\tbytes\trow0\tcol0\tnrows\tncols" + ("\tstored" if suffix else "")
    for part, (listing, tile) in enumerate(zip(listings, tiles, strict=True)):
        stem = f"{part // len(across) + 1}_{part % len(across) + 1}" if row_step and column_step else part + 1
        check_part(matrix, listing, f"{stem}.{matrix.extension}{suffix}", *tile)
    merge = ["gpartition", "--merge", "parts", rng.choice(["--memory=1M", "--memory=256M"])]
    assert matrix.parse(subprocess.check_output(merge)) == matrix.merged(tiles)


if __name__ == "__main__":
    kinds = {kind.__name__.lower(): kind for kind in (Dense, Raw, Numpy, Cells, Coordinate, Array)}
    generator = random.Random(int(sys.argv[2]))
    for round_index in range(int(sys.argv[3])):
        check_round(kinds[sys.argv[1]], generator, round_index)

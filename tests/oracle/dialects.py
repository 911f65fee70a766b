"""Writes random values in a random dialect, in any of their spellings, and checks that they are read back."""

import collections
import re
import subprocess
from pathlib import Path

from trial import Trial

DELIMITERS = [",", "\t", " ", "::", "||", ", ", "\t\t", ":|:", "¦", "<-:::->!"]
LETTERS = {"\t": "t", "\n": "n", "\r": "r", "\0": "0"}


class Dialect:
    def __init__(self, rng):
        self.rng = rng
        self.delimiter = rng.choice(DELIMITERS)
        self.backslash, self.spaces, self.quotes = (rng.random() < odds for odds in (0.5, 0.4, 0.7))
        # --to=csv leaves the quotes of CSV as they are.
        self.backslash |= self.delimiter == "," and not self.spaces
        self.end = rng.choice(["\n", "\n", "\r\n"])
        self.options = ["-t", self.delimiter, "--quotes" if self.quotes else "--no-quotes"]
        self.options += ["--backslash"] * self.backslash + ["--skip-initial-space"] * self.spaces

    def is_plain(self, text):
        """Whether it needs neither quotes nor escapes."""
        return (
            (text + self.delimiter).index(self.delimiter) == len(text)
            and not re.search("[\r\n]", text)
            and not (self.backslash and "\\" in text)
            and not (self.quotes and text.startswith('"'))
            and not (self.spaces and (text.startswith(" ") or (self.delimiter == " " and not text)))
        )

    def value(self):
        pieces = ["a", "B", " ", '"', "\\", "\n", "\r\n", "\t", "N", "é", self.delimiter, self.delimiter[0]]
        if self.backslash and self.rng.random() < 0.1:
            return None
        text = "".join(self.rng.choices(pieces, k=self.rng.choice([0, 1, 1, 2, 3, 9, 70])))
        text = text * self.rng.choice([1, 1, 1, 1, 40]) if len(text) < 3 else text
        return text if self.is_plain(text) or self.quotes or (self.backslash and text) else "x"

    def escaped(self, text, special):
        def spell(piece):
            if piece == "\r\n":
                return self.rng.choice(["\\\r\n", "\\r\\n"])
            if piece in LETTERS and self.rng.random() < 0.5:
                return "\\" + LETTERS[piece]
            return "\\" + piece if piece in special else piece

        return "".join(map(spell, re.findall("\r\n|.", text, re.DOTALL)))

    def field(self, text):
        if text is None:
            return "\\N"
        if self.is_plain(text) and self.rng.random() < 0.7:
            return text
        if self.backslash and text and (not self.quotes or self.rng.random() < 0.5):
            return self.escaped(text, '\\"\n ' + self.delimiter[0])
        if not self.quotes:
            return text
        if self.backslash and self.rng.random() < 0.5:
            return '"' + self.escaped(text, '\\"') + '"'
        return '"' + (self.escaped(text, "\\") if self.backslash else text).replace('"', '""') + '"'

    def row(self, values):
        gaps = [0, 1, 1, 2, 70] if self.spaces else [0]
        return self.delimiter.join(" " * self.rng.choice(gaps) + self.field(text) for text in values) + self.end


def as_csv(rows, end):
    def field(text):
        return '"' + text.replace('"', '""') + '"' if re.search('[",\r\n]', text) else text

    return "".join(",".join(field(text or "") for text in row) + end for row in rows).encode()


def check(rng):
    dialect = Dialect(rng)
    keys = [dialect.value() for _ in range(12)]
    rows = [[rng.choice(keys), dialect.value(), str(number)] for number in range(rng.choice([1, 5, 60]))]
    names = ["k", "v", "n"]
    header, written = dialect.row(names), [dialect.row(row) for row in rows]
    extras = [header, "\ufeff" + header, dialect.delimiter * 2 + dialect.end, *[""] * 20]
    data = (header + "".join(row + rng.choice(extras) for row in written)).encode()
    options = [*dialect.options, *rng.choice([[], [], ["--memory=1"], ["--comment=#"]])]

    def run(*arguments, more=b""):
        return Trial(rng, [*arguments, *options], data + more)

    run("gpartition", "-H", "--to=csv").prints(as_csv([names, *rows], dialect.end))
    order = sorted(range(len(rows)), key=lambda i: (rows[i][1] is None, (rows[i][1] or "").encode()))
    run("gtopk", "-a", "-n", "all", "-k", "v:str").prints(
        (header + "".join(written[i] for i in order)).encode()
    )
    counts = [[str(count), key] for key, count in collections.Counter(row[0] for row in rows).most_common()]
    run("gtopk", "-c", "-k", "k", "-n", "all", "--to=csv").prints(
        as_csv([["count", "k"], *counts], dialect.end)
    )
    found = [row for row, values in zip(written, rows, strict=True) if " a" in (values[1] or "")]
    run("gpartition", "--where", "v*=\\ a").prints((header + "".join(found)).encode())
    chosen = run("gpartition", "-f", "v,k,n").output
    expected = [[v, k, n] for k, v, n in [names, *rows]]
    Trial(rng, ["gpartition", "-H", "--to=csv", *options], chosen).prints(as_csv(expected, dialect.end))
    bad = dialect.delimiter.join(['"a"b', "c", "1"] if dialect.quotes else ["a", "1"]) + dialect.end
    run("gtopk", "-k", "n", more=bad.encode()).fails_at(data.count(b"\n") + 1)

    # What a join adds must be read back as it was, from a table of CSV and from one of this dialect.
    added = [[str(number), dialect.value() or "x"] for number in range(len(rows))]
    Path("added.csv").write_bytes(as_csv([["n", "w"], *added], "\n"))
    subprocess.run(["ghash-build", "-k", "n", "-o", "csv.ght", "added.csv"], check=True)
    run("ghash-build", "-k", "n", "-f", "v", "-o", "own.ght").prints(b"")
    Path("middle").write_text(
        "".join(dialect.row([a, n, b]) for a, b, n in [["a", "b", "n"], *rows]), "utf-8", newline=""
    )
    subprocess.run(["ghash-build", *options, "-k", "n", "-o", "middle.ght", "middle"], check=True)
    for table, more_names, values in (
        ("csv.ght", ["w"], [row[1:] for row in added]),
        ("own.ght", ["v_2"], [row[1:2] for row in rows]),
        ("middle.ght", ["a", "b"], [row[:2] for row in rows]),
    ):
        joined = run("ghash-query", table)
        expected = [names + more_names, *(row + more for row, more in zip(rows, values, strict=True))]
        Trial(rng, ["gpartition", "-H", "--to=csv", *options], joined.output).prints(
            as_csv(expected, dialect.end)
        )

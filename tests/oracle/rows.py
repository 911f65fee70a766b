"""Untidy delimited text, against a reader made of regular expressions."""

import re
from collections import Counter
from typing import NamedTuple

from trial import Trial


class Row(NamedTuple):
    line: int
    text: bytes
    end: bytes
    stored: list
    values: list
    stray: bool


def read(data, delimiter, quotes, terminator):
    """Returns the rows, and the line of the one whose quote never closes, or None."""
    ends = rb"\r?\n|\r?\Z" if terminator == b"\n" else re.escape(terminator) + rb"|\Z"
    quoted = rb'"(?:[^"]|"")*"(?!")' if quotes else rb"(?!)"
    field = re.compile(rb"(%s)?(.*?)(%s|%s)" % (quoted, re.escape(delimiter), ends), re.DOTALL)
    usual_end = b"\r\n" if re.match(rb"[^\n]*\r\n", data) and terminator == b"\n" else terminator
    rows, at = [], 0
    while at < len(data):
        start, line, matches = at, data.count(terminator, 0, at) + 1, []
        while not matches or matches[-1][3] == delimiter:
            matches.append(field.match(data, at))
            if quotes and data[at : at + 1] == b'"' and not matches[-1][1]:
                return rows, line
            at = matches[-1].end()
        end = matches[-1][3]
        rows.append(
            Row(
                line,
                data[start : at - len(end)],
                {b"": usual_end, b"\r": b"\r" if terminator == b"\r" else b"\r\n"}.get(end, end),
                [(match[1] or b"") + match[2] for match in matches],
                [match[1][1:-1].replace(b'""', b'"') if match[1] else match[2] for match in matches],
                any(match[1] and match[2] for match in matches),
            )
        )
    return rows, None


def random_field(rng, delimiter, terminator, faults):
    plain = [b"a", b"b", b"", b" ", b"#", b"\\", b"\xc3\xa9", b"x" * rng.randrange(90), b'3" x', b'y""']
    plain += [b"q\rr"] if terminator == b"\n" else []
    inside = [*plain[:8], b'""', b'""""', delimiter, terminator, b"\r" + terminator, delimiter + b'""']
    if rng.random() < faults:
        return rng.choice([b'"a"b', b'"a" ', b'""x', b'"a"b"', b'"'])
    if rng.random() < 0.4:
        return b'"' + b"".join(rng.choices(inside, k=rng.randrange(4))) + b'"'
    return b"".join(rng.choices(plain, k=rng.randrange(3)))


def random_text(rng, delimiter, terminator, width):
    """The first row is tidy, so that it settles the width and the line end."""
    faults = rng.choice([0, 0, 0.03])
    ends = rng.choice([[b"\n"], [b"\r\n"], [b"\n", b"\r\n"]]) if terminator == b"\n" else [terminator]
    rows = [delimiter.join(b"n%d" % i for i in range(width))]
    for _ in range(rng.choice([2, 5, 30, 300])):
        count = rng.randint(1, 5) if rng.random() < faults * 3 else width
        fields = [random_field(rng, delimiter, terminator, faults) for _ in range(count)]
        rows.append(delimiter.join(fields) if rng.random() < 0.9 else rng.choice([b"", b"  ", delimiter * 2]))
    return b"".join(row + rng.choice(ends) for row in rows[:-1]) + rows[-1] + rng.choice([b"", ends[0]])


def as_csv(values, terminator):
    special = rb'[,"\r\n]' if terminator != b"\0" else rb'[,"\r\n\0]'
    return b",".join(b'"%s"' % v.replace(b'"', b'""') if re.search(special, v) else v for v in values)


class Case:
    """A random text, the options to read it with, and what should become of each row."""

    def __init__(self, rng):
        self.delimiter = rng.choice([b",", b",", b";", b"\t", b"|"])
        self.terminator = rng.choice([b"\n", b"\n", b"\n", b"\r", b"\0"])
        self.quotes = rng.random() < 0.85
        width = rng.randint(1, 4)
        self.column = rng.randrange(width)
        self.data = random_text(rng, self.delimiter, self.terminator, width)
        self.options = ["-t", self.delimiter.decode(), "--quotes" if self.quotes else "--no-quotes"]
        self.options += [o for o in ["-H", "--ragged", "--keep-blank"] if rng.random() < 0.4]
        self.options += ["--rejects=rejects"] * (rng.random() < 0.7) + ["-z"] * (self.terminator == b"\0")
        rows, self.open_line = read(self.data, self.delimiter, self.quotes, self.terminator)
        self.header = [rows.pop(0)] if "-H" in self.options else []
        filler = b" " if "--keep-blank" in self.options else b" " + self.delimiter
        self.good, self.bad = [], []
        for row in rows:
            fits = len(row.values) > self.column if "--ragged" in self.options else len(row.values) == width
            if width == 1 or row.text.strip(filler):
                (self.good if fits and not row.stray else self.bad).append(row)
        self.blank = len(rows) - len(self.good) - len(self.bad)

    def check(self, rng, arguments, output):
        mark = rng.choice([b"", b"", b"\xef\xbb\xbf"])
        trial = Trial(rng, [*arguments, *self.options, "--stats"], mark + self.data)
        skips = "--rejects=rejects" in self.options
        if self.bad and not skips:
            trial.fails_at(self.bad[0].line)
        elif self.open_line:
            trial.fails_at(self.open_line)
        elif self.bad and not self.good:
            trial.has_only_bad_rows()
        else:
            trial.prints(output)
            trial.expect("blank", re.findall(r" blank=(\d+)", trial.said), [str(self.blank)])
            if skips:
                trial.rejects(b"".join(row.text + row.end for row in self.bad))


def ranked(rng):
    case = Case(rng)
    rows = case.header + sorted(case.good, key=lambda row: row.values[case.column])
    converts = rng.random() < 0.5 and (case.delimiter, case.quotes) != (b",", True)
    output = b"".join((as_csv(r.values, case.terminator) if converts else r.text) + r.end for r in rows)
    case.check(rng, ["gtopk", "-an", "all", f"-k{case.column + 1}:str", *["--to=csv"] * converts], output)


def counted(rng):
    case = Case(rng)
    first = {row.values[case.column]: row for row in reversed(case.good)}
    counts = Counter(row.values[case.column] for row in case.good).most_common()
    pairs = [(b"count", row) for row in case.header] + [(b"%d" % n, first[key]) for key, n in counts]
    output = b"".join(count + case.delimiter + row.stored[case.column] + row.end for count, row in pairs)
    case.check(rng, ["gtopk", "-cn", "all", f"-k{case.column + 1}"], output)


def streamed(rng):
    case = Case(rng)
    output = b"".join(row.text + row.end for row in case.header + case.good)
    case.check(rng, ["gpartition", "--hash=1", "--select=0", f"-k{case.column + 1}"], output)


def words(rng):
    parts = ["a", "b", '"c', ",", "long" * 20, " ", " ", "\t", "  "]
    texts = ["".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(rng.choice([4, 200]))]
    rows = [(text.split(), text + rng.choice(["\n", "\r\n"])) for text in texts]
    column = rng.randrange(3)
    good = sorted((row for row in rows if len(row[0]) > column), key=lambda row: row[0][column])
    arguments = ["gtopk", "-wan", "all", f"-k{column + 1}:str", "--rejects=rejects"]
    trial = Trial(rng, arguments, "".join(text for _, text in rows).encode())
    if good or not any(fields for fields, _ in rows):
        trial.prints("".join(text for _, text in good).encode())
    else:
        trial.has_only_bad_rows()
    trial.rejects("".join(text for fields, text in rows if 0 < len(fields) <= column).encode())

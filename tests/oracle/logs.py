"""Access logs against a regular expression for their fields."""

import csv
import io
import re

from trial import Trial, lines

NAMES = ["client", "ident", "user", "time", "request", "status", "bytes", "referer", "agent"]
WORDS = ["method", "path", "protocol"]
FIELD = re.compile(r'\[([^\]]*)\](?= |$)|"((?:[^"\\]|\\.)*)"(?= |$)|(?![\["])([^ ]*)')
PIECES = ["a", "/x", " ", '\\"', "\\\\", "[", "]", "y" * 40]


def fields_of(line):
    """Or None for a bad line."""
    fields, at = [], 0
    while at <= len(line):
        match = FIELD.match(line, at)
        if not match:
            return None
        fields.append(match[match.lastindex])
        at = match.end() + 1
    return fields if len(fields) >= 7 else None


def make_line(rng):
    def field():
        inner = "".join(rng.choices(PIECES, k=rng.randrange(7)))
        return rng.choice([f'"{inner}"', f'"{inner}"', f"[{inner.replace(']', '')}]", "-", 'a"b', "200"])

    line = " ".join(field() for _ in range(rng.choice([6, 7, 8, 9, 9, 9, 11])))
    return line[: rng.randrange(1, len(line))] if rng.random() < 0.1 else line


def columns(rng):
    texts = [make_line(rng) for _ in range(80)]
    chosen = rng.sample(NAMES + WORDS, rng.choice([2, 3, 12]))
    expected = [chosen]
    for fields in filter(None, map(fields_of, texts)):
        row = dict(zip(NAMES, fields, strict=False)) | dict(zip(WORDS, fields[4].split(), strict=False))
        expected.append([row.get(name, "") for name in chosen])
    command = rng.choice([["gpartition"], ["gpartition", "--rows=999", "--select=0"]])
    trial = Trial(
        rng, [*command, "--access-log", "--rejects=rejects", "--to=csv", "-f", ",".join(chosen)], lines(texts)
    )
    trial.expect("rows", list(csv.reader(io.StringIO(trial.output.decode()))), expected)
    trial.rejects(lines(text for text in texts if not fields_of(text)))

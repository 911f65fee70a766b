"""Random keys of one type, and what Python makes of them.

usage: key_types.py TYPE
Writes `rows`, which has a key and a number on each line; `sorted`, the same in a stable ascending order; and
`ranks`, which has for each row the place of its key among the distinct keys.
"""

import datetime
import ipaddress
import random
import re
import sys
import unicodedata
from pathlib import Path
from typing import Any

rng = random.Random(1)
FORMS = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S,0",
    "%Y-%m-%d %I:%M:%S %p",
    "%d %b %Y %H:%M:%S",
    "%d-%b-%Y %I:%M:%S%p",
    "%B %d, %Y, %I:%M:%S %p",
    "%A %b %d %Y %H:%M:%S UTC",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%a, %d %b %Y %H:%M:%S %z",
    "[%d/%b/%Y:%H:%M:%S %z]",
    "%d/%b/%Y:%H:%M:%S",
    "%Y%m%dT%H%M%SZ",
    "%Y%m%dT%H%M%S%z",
]


def time() -> tuple[str, Any]:
    seconds = rng.randrange(40) * 86400 * 97 + rng.choice([0, 300, 43200, 46859, 86399])
    form = rng.choice(FORMS)
    zone = datetime.timezone(datetime.timedelta(minutes=rng.choice([-210, 60]) if "%z" in form else 0))
    text = datetime.datetime.fromtimestamp(seconds, zone).strftime(form)
    return rng.choice([text, text.upper(), text.lower()]), seconds


def ip() -> tuple[str, Any]:
    if rng.random() < 0.4:
        four = ipaddress.IPv4Address(bytes(rng.choices([0, 9, 34, 200, 255], k=4)))
        return str(four), (4, int(four))
    six = ipaddress.IPv6Address(b"".join(rng.choices([b"\0\0", b"\0\1", b"\xfe\x22"], [6, 1, 1], k=8)))
    dotted = f"{six.exploded[:30]}{ipaddress.IPv4Address(six.packed[12:])}"
    return rng.choice([str(six), six.exploded.upper(), dotted]), (6, int(six))


def version() -> tuple[str, Any]:
    pieces = ["0", "1", "9", "10", "007", ".", ".", "-", " ", "chr", "X", "99999999", "1" * 300, "é"]
    text = "".join(rng.choices(pieces, k=rng.randrange(6)))
    return text, [(0, int(x)) if x.isdigit() else (1, x[0]) for x in re.findall(rb"\d+|.", text.encode())]


def fold() -> tuple[str, Any]:
    pieces = ["e", "E", "é", "É", "\u0301", "\u0323", "ß", "SS", "Σ", "ς", "\u212a", "k", "\u1112\u1161", "하"]
    text = "".join(rng.choices([*pieces, "\U0001d160" * 200, '"'], k=rng.randrange(4)))
    return text, unicodedata.normalize("NFC", text.casefold()).encode()


made = [{"time": time, "ip": ip, "version": version, "fold": fold}[sys.argv[1]]() for _ in range(2000)]
order = sorted(range(len(made)), key=lambda i: made[i][1])
places: dict[str, int] = {}
for i in order:
    places.setdefault(repr(made[i][1]), len(places))
Path("rows").write_text("".join(f"{text}\t{i}\n" for i, (text, _) in enumerate(made)), "utf-8")
Path("sorted").write_text("".join(f"{made[i][0]}\t{i}\n" for i in order), "utf-8")
Path("ranks").write_text("".join(f"{places[repr(value)]}\n" for _, value in made), "utf-8")

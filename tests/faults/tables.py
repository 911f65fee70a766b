"""Damages and crafts tables, from the layout in ghash(5) alone. Prints each outcome that is wrong.

usage: tables.py cut|flip STEP TABLE INPUT | craft TABLE INPUT | collide COUNT | reseeded TABLE
"""

import struct
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BLOCK, BUCKET, FOOTER, HEADER, EXTRA_BUCKETS = 4096, 64, 48, 16, 64
FIRST_SEED = int.from_bytes(b"ghashv01", "big")
ALL_ONES = 2**64 - 1
BAD = Path("bad.ght")


def run(*words: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=120, check=False)


def is_refusal(ended: subprocess.CompletedProcess[bytes]) -> bool:
    return ended.returncode == 1 and b".bad: " in ended.stderr


def at_each_place(table: bytes, step: str, attempt: Callable[[int, Path], str]) -> Iterator[str]:
    def with_file(at: int) -> str:
        bad = Path(f"{at}.bad")
        problem = attempt(at, bad)
        bad.unlink()
        return problem

    with ThreadPoolExecutor() as pool:
        yield from filter(None, pool.map(with_file, sorted({*range(0, len(table), int(step)), len(table) - 1})))


def cut(step: str, path: str, rows: str) -> Iterator[str]:
    table = Path(path).read_bytes()

    def attempt(size: int, bad: Path) -> str:
        bad.write_bytes(table[:size])
        return (
            ""
            if is_refusal(run("ghash-query", bad.name, rows))
            else f"a table cut to {size} bytes is not refused"
        )

    return at_each_place(table, step, attempt)


def flip(step: str, path: str, rows: str) -> Iterator[str]:
    table, right = Path(path).read_bytes(), run("ghash-query", path, rows).stdout

    def attempt(at: int, bad: Path) -> str:
        bad.write_bytes(table[:at] + bytes([table[at] ^ 1 << at % 8]) + table[at + 1 :])
        ended = run("ghash-query", bad.name, rows)
        if (ended.returncode, ended.stdout) != (0, right):
            return (
                "" if is_refusal(ended) else f"damage at {at} gives status {ended.returncode}, and wrong rows"
            )
        return "" if is_refusal(run("ghash-query", "--verify", bad.name)) else f"--verify misses damage at {at}"

    return at_each_place(table, step, attempt)


class Table:
    def __init__(self, path: str) -> None:
        self.bytes = Path(path).read_bytes()
        self.footer = len(self.bytes) - FOOTER
        self.entries = HEADER + struct.unpack_from("<I", self.bytes, 12)[0]
        self.entries_end, _, _, buckets, self.seed = struct.unpack_from("<5Q", self.bytes, self.footer)
        self.crcs = self.footer - 4 * -(-self.footer // (BLOCK + 4))
        self.slots = self.crcs - (buckets + EXTRA_BUCKETS) * BUCKET

    def with_bytes(self, at: int, patch: bytes) -> bytes:
        """A changed copy whose checksums are all right."""
        copy = self.bytes[:at] + patch + self.bytes[at + len(patch) :]
        body, counts = copy[: self.crcs], copy[self.footer : -4]
        crcs = [struct.pack("<I", zlib.crc32(body[at : at + BLOCK])) for at in range(0, len(body), BLOCK)]
        return b"".join([body, *crcs, counts, struct.pack("<I", zlib.crc32(counts))])

    def with_slots_at(self, offset: int) -> bytes:
        slots = struct.iter_unpack("<Q", self.bytes[self.slots : self.crcs])
        moved = (struct.pack("<Q", slot and slot >> 48 << 48 | offset) for (slot,) in slots)
        return self.with_bytes(self.slots, b"".join(moved))

    def crafted(self) -> Iterator[tuple[str, bytes]]:
        huge = b"\xff" * 8 + b"\x7f"
        yield "no slot is free", self.with_bytes(self.slots, b"\xff" * (self.crcs - self.slots))
        yield "IDs lead outside", self.with_bytes(self.entries_end, b"\xff" * (self.slots - self.entries_end))
        yield "a varint never ends", self.with_bytes(self.entries, b"\xff" * (self.entries_end - self.entries))
        yield "the entries are zeros", self.with_bytes(self.entries, bytes(self.entries_end - self.entries))
        yield "the key is huge", self.with_bytes(self.entries, huge)
        yield "the count is huge", self.with_bytes(self.entries + 1 + self.bytes[self.entries], huge)
        yield "the description is huge", self.with_bytes(12, b"\xff" * 4)
        for width in (0, 1, 2**16, 2**32 - 1):
            yield f"{width} columns", self.with_bytes(HEADER + 12, struct.pack("<I", width))
        for offset in (self.entries, self.entries_end - 1, 2**48 - 1):
            yield f"all slots lead to {offset}", self.with_slots_at(offset)
        for at, name in ((8, "keys"), (16, "rows"), (24, "buckets")):
            for count in (0, ALL_ONES):
                yield f"{count} {name}", self.with_bytes(self.footer + at, struct.pack("<Q", count))


def craft(path: str, rows: str) -> Iterator[str]:
    table = Table(path)
    if table.with_bytes(0, b"") != table.bytes:
        yield "the checksums are not made as the format says"
    commands = [
        ("ghash-query", "--dump", BAD.name),
        ("ghash-query", "--join=full", BAD.name, rows),
        ("ghash-build", f"--extend={BAD}", rows),
    ]
    if table.bytes[HEADER] == 1:
        commands.append(("ghash-query", "--decode", "-k2", BAD.name, rows))
    for name, crafted in table.crafted():
        BAD.write_bytes(crafted)
        for command in commands:
            ended = run(*command)
            if (
                ended.returncode not in (0, 1)
                or ended.returncode != bool(ended.stderr)
                or b"memory" in ended.stderr
            ):
                yield f"{name}: {' '.join(command)}: status {ended.returncode}: {ended.stderr[:500]!r}"


def collide(count: str) -> Iterator[str]:
    """Keys of 16 bytes that start with the first seed's mask: one factor is 0, so all have one hash."""
    product = (FIRST_SEED ^ 0xA54FF53A5F1D36F1) * 0x510E527FADE682D1
    mask = struct.pack("<Q", product & ALL_ONES ^ product >> 64)
    Path("keys").write_bytes(b"".join(mask + b"%08d" % number for number in range(int(count))))
    yield from ()


def reseeded(path: str) -> Iterator[str]:
    if Table(path).seed == FIRST_SEED:
        yield "the table has the first seed"


if __name__ == "__main__":
    actions = {action.__name__: action for action in (cut, flip, craft, collide, reseeded)}
    sys.exit("\n".join(actions[sys.argv[1]](*sys.argv[2:])) or 0)

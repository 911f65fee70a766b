"""Runs a command under a random tuning, none of which may change its output."""

import gzip
import os
import shlex
import subprocess
from pathlib import Path

SIMD = ["scalar", "sse2", "avx2", "avx512", "neon"]
MOST_CHUNKS = 60


class Trial:
    """One run on `data`, from a file, a pipe or a gzip stream."""

    def __init__(self, rng, arguments, data, may_compress=True):
        least = len(data) // MOST_CHUNKS + 1
        self.tuning = {
            "GFILTERS_CHUNK": str(rng.choice([least, least + rng.randrange(8), least * 7, 1 << 18])),
            "GFILTERS_THREADS": str(rng.choice([1, 2, 3, 5])),
            "GFILTERS_SIMD": rng.choice(SIMD),
        }
        self.data = data
        stored = gzip.compress(data, 1) if may_compress and rng.random() < 0.15 else data
        Path("input").write_bytes(stored)
        self.name = rng.choice(["input", "(stdin)"])
        self.arguments = [*arguments, "input" if self.name == "input" else "-"]
        done = subprocess.run(
            self.arguments, input=stored, capture_output=True, env=os.environ | self.tuning, check=False
        )
        self.status, self.output, self.said = done.returncode, done.stdout, done.stderr.decode("latin-1")

    def expect(self, what, got, want):
        if got == want:
            return
        if isinstance(got, bytes):
            differing = (at for at in range(len(got)) if got[at : at + 1] != want[at : at + 1])
            start = max(next(differing, len(got)) - 100, 0)
            got, want = got[start : start + 400], want[start : start + 400]
        tuning = " ".join(f"{name}={value}" for name, value in self.tuning.items())
        raise AssertionError(
            f"{tuning} {shlex.join(self.arguments)}\ninput: {self.data[:1500]!r}\nsaid: {self.said}\n"
            f"{what}: {got!r}\nexpected: {want!r}"
        )

    def prints(self, output):
        self.expect("status", self.status, 0)
        self.expect("output", self.output, output)

    def fails_at(self, line):
        start = f"{self.arguments[0]}: {self.name}:{line}: "
        self.expect("status", self.status, 1)
        self.expect("message", self.said[: len(start)], start)

    def has_only_bad_rows(self):
        self.expect("status", self.status, 1)
        self.expect("every row is called bad", "every row is bad" in self.said, True)

    def rejects(self, rows):
        self.expect("rejects", Path("rejects").read_bytes(), rows)


def lines(texts):
    return "".join(f"{text}\n" for text in texts).encode()

"""A table of results, printed row by row as Markdown, and the way figures are written in it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from runner import CommandError


class Table:
    def __init__(self, title: str, columns: dict[str, int]) -> None:
        """`columns` gives each heading its width."""
        self.lines: list[str] = []
        self.failed = False
        self._widths = [max(len(heading), width) for heading, width in columns.items()]
        print(f"\n{title}\n")
        self.add(*columns)
        self.add(*("-" * width for width in self._widths))

    def add(self, *cells: str) -> None:
        padded = (*cells, *[""] * (len(self._widths) - len(cells)))
        line = " | ".join(cell.ljust(width) for cell, width in zip(padded, self._widths, strict=True))
        self.lines.append(f"| {line} |")
        print(self.lines[-1], flush=True)

    def fail(self, name: str, reason: str) -> None:
        self.failed = True
        self.add(name, f"FAILED: {' '.join(reason.split())}")

    @contextmanager
    def row(self, name: str) -> Iterator[Callable[..., None]]:
        """Gives a function that takes the row's other cells. A command that fails costs only this row."""
        try:
            yield lambda *cells: self.add(name, *cells)
        except CommandError as error:
            self.fail(name, str(error))


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1000:.{2 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:.{3 if seconds < 1 else 2}f} s"


def size(count: float) -> str:
    return f"{count / (1 << 20):.0f} MiB"


def factor(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 10 else 1}f}x"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"

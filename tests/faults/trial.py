"""Runs one scenario again and again in a folder of its own, and sees what each run leaves there."""

import gzip
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from scenarios import Scenario

HANG_SECONDS = 60

# For each path: its mode, and its content or the target of its link.
Tree = dict[str, tuple[int, bytes]]


@dataclass
class Outcome:
    status: int
    output: bytes
    message: str
    tree: Tree
    calls: list[tuple[str, str]]  # from the injector's log: the call's name and its file
    next_status: int | None  # of a command that reads the output


def without_packed_sizes(manifest: bytes, folder: str) -> bytes:
    """ISA-L may pack the same bytes differently, so such a size need only be that of its part."""
    names, *rows = (line.split(b"\t") for line in manifest.split(b"\n"))
    for row in (row for row in rows if b"stored" in names and row[0].endswith(b".gz")):
        part, place = os.path.join(os.fsencode(folder), row[0]), names.index(b"stored")
        if os.path.exists(part) and row[place] == b"%d" % os.path.getsize(part):
            row[place] = b"right"
    return b"\n".join(b"\t".join(row) for row in [names, *rows])


def content_of(entry: os.DirEntry[str], finished: bool) -> bytes:
    if entry.is_symlink():
        return os.readlink(entry.path).encode()
    if entry.is_dir():
        return b""
    with open(entry.path, "rb") as file:
        content = file.read()
    if finished and entry.name == ".manifest.tsv":
        return without_packed_sizes(content, os.path.dirname(entry.path))
    return gzip.decompress(content) if finished and entry.name.endswith(".gz") else content


def is_temporary(path: str) -> bool:
    return ".gf-" in path or path.startswith("tmp/")


def read_tree(folder: str, prefix: str = "") -> Tree:
    tree = {}
    for entry in list(os.scandir(folder)):
        path = prefix + entry.name
        tree[path] = (entry.stat(follow_symlinks=False).st_mode, content_of(entry, not is_temporary(path)))
        if entry.is_dir(follow_symlinks=False):
            tree.update(read_tree(entry.path, path + "/"))
    return tree


def shell(script: str, programs: Path, folder: Path) -> None:
    path = f"{programs / 'plain'}:{os.environ['PATH']}"
    subprocess.run(["bash", "-o", "pipefail", "-ec", script], cwd=folder, env={"PATH": path}, check=True)


class Trial:
    def __init__(self, scenario: Scenario, programs: Path, folder: Path) -> None:
        self.scenario, self.programs, self.folder = scenario, programs, folder
        self.tool, *self.arguments = scenario.command.replace("@", "../data/").split()
        self.pristine, self.log = Path(f"{folder}.before"), Path(f"{folder}.log")
        self.piped = (folder.parent / "data" / scenario.pipe).read_bytes() if scenario.pipe else b""
        (self.pristine / "tmp").mkdir(parents=True)
        shell(scenario.before, programs, self.pristine)
        self.old = read_tree(str(self.pristine))
        self.changed = True

    def restore(self) -> None:
        if self.changed:
            shutil.rmtree(self.folder, ignore_errors=True)
            shutil.copytree(self.pristine, self.folder, symlinks=True)

    def environment(self, fault: str) -> dict[str, str]:
        return {
            "PATH": os.environ["PATH"],
            "TMPDIR": "tmp",
            "FAULT": fault,
            "FAULT_LOG": str(self.log),
            "GFILTERS_THREADS": str(self.scenario.threads),
            "GFILTERS_CHUNK": self.scenario.chunk,
            "ASAN_OPTIONS": "exitcode=99",
            "UBSAN_OPTIONS": "exitcode=99",
        }

    def follow(self, pipe: BinaryIO) -> int:
        """The pipe has been drained, but still tells how its writer ended."""
        command = [self.programs / "plain" / "gtopk"]
        return subprocess.run(command, stdin=pipe, capture_output=True, check=False).returncode

    def run(self, flavour: str, fault: str = "", *more: str, afresh: bool = True) -> Outcome:
        """The pipe is filled beforehand, so that every run makes the same calls."""
        if afresh:
            self.restore()
        self.log.write_bytes(b"")
        self.changed = True
        reading, writing = os.pipe()
        os.write(writing, self.piped)
        os.close(writing)
        with (
            open(reading, "rb") as pipe,
            subprocess.Popen(
                [self.programs / flavour / self.tool, *self.arguments, *more],
                cwd=self.folder,
                env=self.environment(fault),
                stdin=pipe,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            ) as run,
            open(os.dup(run.stdout.fileno()), "rb") as printed,
        ):
            try:
                output, message = run.communicate(timeout=HANG_SECONDS)
            finally:
                run.kill()
            next_status = self.follow(printed) if self.scenario.is_followed else None
        tree = read_tree(str(self.folder))
        self.changed = tree != self.old
        calls = [line.partition("\t")[::2] for line in self.log.read_text().splitlines()]
        return Outcome(run.returncode, output, message.decode(errors="replace"), tree, calls, next_status)

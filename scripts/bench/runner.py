"""Runs a pipeline in a scratch folder in /dev/shm, and measures its time or its memory."""

import itertools
import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import peers
from workload import HOME, ROWS, Workload

OUR_PROGRAMS = {"ghash-build", "ghash-query", "gtopk", "gpartition"}
OUTPUTS = ("out", "out.gz", "out.zst")
SAMPLE_SECONDS = 0.001

Processes = list[subprocess.Popen[bytes]]


class CommandError(Exception):
    """A command could not be started, or failed."""


def inputs(command: str) -> list[str]:
    """The workload's files that a command names, each once."""
    return [word for word in dict.fromkeys(re.findall(r"[\w.-]+", command)) if word in ROWS]


def _anonymous_bytes(pid: int) -> int:
    found = re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found.group(1)) * 1024 if found else 0


@contextmanager
def _on_cores(count: int | None) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@dataclass(frozen=True)
class Runner:
    """A command is words and `|`, quoted as in sh. It names the workload's files as if they lay in its
    folder, and writes to standard output or to one of OUTPUTS, which last until the next run.
    FIRST_USER stands for the user in the first fact, and `days/*` for that folder's files."""

    programs: Path
    workload: Workload
    folder: Path
    runs: int
    cores: int | None = None

    @property
    def runs_without_peers(self) -> int:
        """Our own commands are brief, so their times vary more and more runs cost little."""
        return 2 * self.runs + 1

    @property
    def result(self) -> Path:
        return self.folder / next((name for name in OUTPUTS if (self.folder / name).exists()), "stdout")

    def warm(self, command: str) -> None:
        """Brings a command's inputs into the page cache."""
        for name in inputs(command):
            subprocess.run(["cat", *self.workload.files(name)], stdout=subprocess.DEVNULL, check=True)

    def seconds(self, command: str) -> float:
        self._discard_result()
        return self._execute(command)

    def statistic(self, command: str, name: str) -> float:
        """A figure from the --stats of one of our programs."""
        self.seconds(f"{command} --stats")
        pairs = (self.folder / "stderr").read_text().splitlines()[-1].split()
        return float(dict(pair.split("=") for pair in pairs)[name])

    def peak_memory(self, command: str) -> int:
        """The largest sum of the processes' anonymous memory. Sampling takes time, so it is a run apart."""
        samples = [0]

        def sample(processes: Processes) -> None:
            while running := [process.pid for process in processes if process.poll() is None]:
                samples.append(sum(map(_anonymous_bytes, running)))
                time.sleep(SAMPLE_SECONDS)

        self._discard_result()
        self._execute(command, sample)
        return max(samples)

    def convert_result(self, command: str) -> None:
        """Replaces the output file by what a command prints."""
        self._execute(command)
        self.result.unlink()

    def _discard_result(self) -> None:
        if self.result.is_dir():
            shutil.rmtree(self.result)
        for name in (*OUTPUTS, "stdout"):
            (self.folder / name).unlink(missing_ok=True)

    def _stages(self, command: str) -> list[list[str]]:
        if "FIRST_USER" in command:
            command = command.replace("FIRST_USER", self.workload.first_user())
        if "days/*" in command:
            command = command.replace("days/*", " ".join(f"days/{f.name}" for f in self.workload.files("days")))
        runs = itertools.groupby(shlex.split(command), lambda word: word == "|")
        return [self._resolve(*words) for is_pipe, words in runs if not is_pipe]

    def _resolve(self, program: str, *arguments: str) -> list[str]:
        if program in OUR_PROGRAMS:
            return [str(self.programs / program), "--device=cpu", *arguments]
        return [shutil.which(program, path=peers.environment()["PATH"]) or program, *arguments]

    def _link_inputs(self, command: str) -> None:
        for name in inputs(command):
            (self.folder / name).unlink(missing_ok=True)
            (self.folder / name).symlink_to(self.workload.path(name))

    def _environment(self) -> dict[str, str]:
        # /tmp may be in memory, where a spill would save nothing.
        result = {**peers.environment(), "TMPDIR": str(HOME)}
        if self.cores:
            result["GFILTERS_THREADS"] = str(self.cores)
        return result

    def _execute(self, command: str, watch: Callable[[Processes], None] = lambda _: None) -> float:
        self._link_inputs(command)
        stages, environment = self._stages(command), self._environment()
        processes: Processes = []
        with (self.folder / "stdout").open("wb") as output, (self.folder / "stderr").open("w+b") as errors:
            with _on_cores(self.cores), _reaped(processes):
                start = time.perf_counter()
                for stage in stages:
                    source = processes[-1].stdout if processes else None
                    process = subprocess.Popen(
                        stage,
                        cwd=self.folder,
                        env=environment,
                        stdin=source or subprocess.DEVNULL,
                        stdout=output if stage is stages[-1] else subprocess.PIPE,
                        stderr=errors,
                    )
                    processes.append(process)
                    if source:
                        source.close()
                watch(processes)
                statuses = [process.wait() for process in processes]
                seconds = time.perf_counter() - start
            if any(statuses):
                errors.seek(0)
                message = errors.read().decode(errors="replace").strip()[-400:]
                raise CommandError(message or f"{stages[0][0]}: exit statuses {statuses}")
        return seconds


@contextmanager
def _reaped(processes: Processes) -> Iterator[None]:
    """Leaves no stage running when a later one cannot start, or the benchmark is interrupted."""
    try:
        yield
    except OSError as error:
        raise CommandError(str(error)) from error
    finally:
        for process in processes:
            process.kill()
            process.wait()

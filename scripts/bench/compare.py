"""Races our command for each job against the peers', and checks that the answers agree."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from statistics import median

import peers
from job import Command, Job
from runner import CommandError, Runner
from table import Table, duration, factor, size, verdict

OURS = "gfilters"
# A peer whose first run is this many times slower than the fastest peer's is not run again.
CUTOFF = 2


@dataclass
class Entry:
    """One program in one job."""

    name: str
    command: Command
    times: list[float] = field(default_factory=list)
    answer: Hashable = None
    problem: str = ""

    @property
    def seconds(self) -> float:
        return median(self.times)

    def __str__(self) -> str:
        return f"{self.name} {self.problem or duration(self.seconds)}"


@dataclass
class Result:
    job: Job
    ours: Entry
    peers: list[Entry]
    floor: Entry | None
    memory: int = 0

    @property
    def ranked_peers(self) -> list[Entry]:
        """Those with a right answer, fastest first."""
        return sorted((peer for peer in self.peers if not peer.problem), key=lambda peer: peer.seconds)

    @property
    def speedup(self) -> float | None:
        if self.ours.problem or not self.ranked_peers:
            return None
        return self.ranked_peers[0].seconds / self.ours.seconds


def _entry(name: str, command: Command) -> Entry:
    needs = [peer for peer in name.split(" + ") if peer in peers.PEERS]
    return Entry(name, command, problem="" if all(map(peers.version, needs)) else "missing")


def _first_run(runner: Runner, entry: Entry, job: Job, check: bool) -> None:
    if entry.problem:
        return
    try:
        if entry.command.setup:
            runner.seconds(entry.command.setup)
        runner.warm(entry.command.timed)
        entry.times.append(runner.seconds(entry.command.timed))
        if check:
            if entry.command.show:
                runner.convert_result(entry.command.show)
            entry.answer = job.answer(runner.result)
    except (CommandError, ValueError, IndexError) as error:  # the last two: an answer that cannot be read
        entry.problem = f"failed: {error}"


def _mark_disagreement(entries: list[Entry]) -> None:
    """The first that ran is the reference: ours, or a peer if ours failed."""
    answered = [entry for entry in entries if not entry.problem]
    for entry in answered[1:]:
        if entry.answer != answered[0].answer:
            entry.problem = f"answers differently from {answered[0].name}"


def _can_win(peer: Entry, rivals: list[Entry], runs: int) -> bool:
    """Whether its median could still be the lowest, whatever the remaining runs take."""

    def bound(entry: Entry, rest: float) -> float:
        return median(entry.times + [rest] * (runs - len(entry.times)))

    return bound(peer, 0) <= min(bound(rival, math.inf) for rival in rivals)


def race(runner: Runner, job: Job, with_peers: bool) -> Result:
    ours = _entry(OURS, job.ours)
    rivals = [_entry(*peer) for peer in job.peers.items()] if with_peers else []
    result = Result(job, ours, rivals, _entry(*job.floor) if job.floor else None)
    floors = [result.floor] if result.floor else []
    for entry in [ours, *rivals, *floors]:
        _first_run(runner, entry, job, check=with_peers and entry is not result.floor)
    _mark_disagreement([ours, *rivals])
    ranked = result.ranked_peers
    close = [peer for peer in ranked if peer.seconds <= CUTOFF * ranked[0].seconds]
    runs = runner.runs * job.repeat
    for _ in range(runs - 1):
        close = [peer for peer in close if _can_win(peer, close, runs)]
        for entry in (ours, *close, *floors):
            if not entry.problem:
                entry.times.append(runner.seconds(entry.command.timed))
    if not ours.problem:
        result.memory = runner.peak_memory(ours.command.timed)
    return result


def _floor_cell(result: Result) -> str:
    ours, floor, limit = result.ours, result.floor, result.job.floor_limit
    if ours.problem or not floor or floor.problem:
        return "-"
    times = ours.seconds / floor.seconds
    return f"{factor(times)} {floor}" + (f"; at most {limit:g}x {verdict(times <= limit)}" if limit else "")


def _cells(result: Result) -> list[str]:
    ours, speedup, target = result.ours, result.speedup, result.job.target
    rivals = [*result.ranked_peers, *(peer for peer in result.peers if peer.problem == "missing")]
    ran = not ours.problem
    return [
        duration(ours.seconds) if ran else "-",
        factor(speedup) if speedup else "-",
        f"{target:g}x {verdict(speedup >= target) if speedup else ''}" if target else "-",
        size(result.memory) if ran else "-",
        _floor_cell(result),
        ", ".join(map(str, rivals)),
    ]


def measure(runner: Runner, jobs: list[Job], with_peers: bool) -> tuple[Table, list[Result]]:
    columns = {"job": 12, "ours": 8, "speed-up": 0, "target": 11, "memory": 8, "floor": 22, "peers": 0}
    table = Table("Jobs: median time, and speed-up over the fastest peer", columns)
    results = []
    for job in jobs:
        with table.row(job.name) as add:
            result = race(runner, job, with_peers)
            results.append(result)
            add(*_cells(result))
            for entry in (result.ours, *result.peers):
                if entry.problem not in ("", "missing"):
                    table.fail(job.name, str(entry))
    return table, results

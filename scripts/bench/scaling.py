"""How time changes from one core to two, and from a tenth of the input to all of it."""

import os
from dataclasses import replace
from statistics import median

from jobs import JOBS, PROBE, Command
from runner import CommandError, Runner
from table import Table, duration, factor, verdict
from workload import Workload

SPEEDUP_TARGET = 1.7
SPEEDUP_JOBS = {"top", "top-group", "top-binary", "probe"}
GROWTH_LIMIT = 12


def serial_share(speedup: float) -> float:
    """Amdahl's law for two cores, solved for the share of the work that only one of them can do."""
    return min(1, max(0, 2 / speedup - 1))


def median_times(runners: list[Runner], command: Command) -> list[float]:
    def once(runner: Runner) -> float:
        if command.setup:
            runner.seconds(command.setup)
        return runner.seconds(command.timed)

    for runner in runners:
        runner.warm(command.timed)
    rounds = [[once(runner) for runner in runners] for _ in range(runners[0].runs_without_peers)]
    return [median(times) for times in zip(*rounds, strict=True)]


def measure(runner: Runner) -> Table:
    columns = {"job": 12, "1 core": 8, "2 cores": 8, "speed-up": 0, f"target {SPEEDUP_TARGET}x": 0}
    columns |= {"serial share": 0, "10x the input": 0, f"limit {GROWTH_LIMIT}x": 0}
    table = Table("Scaling", columns)
    tenth = Workload(runner.workload.scale / 10)
    runners = [replace(runner, cores=1), replace(runner, cores=2), replace(runner, cores=2, workload=tenth)]
    commands = {job.name: job.ours for job in JOBS if job.repeat == 1} | {"probe": PROBE}
    for name, command in commands.items():
        with table.row(name) as add:
            if len(os.sched_getaffinity(0)) < 2:
                raise CommandError("this needs two cores")
            one, two, small = median_times(runners, command)
            add(
                duration(one),
                duration(two),
                factor(one / two),
                verdict(one / two >= SPEEDUP_TARGET) if name in SPEEDUP_JOBS else "-",
                f"{serial_share(one / two):.0%}",
                factor(two / small),
                verdict(two / small <= GROWTH_LIMIT),
            )
    return table

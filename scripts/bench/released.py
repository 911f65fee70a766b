"""Each job on the released programs and on ours in turn."""

import subprocess
from dataclasses import replace

from jobs import JOBS
from runner import Runner
from scaling import median_times
from table import Table, duration, factor
from workload import HOME, ROOT


def measure(runner: Runner) -> Table:
    subprocess.run(["make", "-s", "-C", ROOT, "released", f"BUILD={HOME}", "RELEASED_CFLAGS=-O2"], check=True)
    table = Table("Against the release", {"job": 12, "released": 8, "ours": 8, "time": 0})
    for job in JOBS:
        ours = replace(runner, runs=runner.runs * job.repeat)
        with table.row(job.name) as add:
            old, new = median_times([replace(ours, programs=HOME / "released/build/bin"), ours], job.ours)
            add(duration(old), duration(new), factor(new / old))
    return table

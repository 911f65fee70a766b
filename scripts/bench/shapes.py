"""Files of awkward shapes, each against a plain twin: none may take over 3 times as long for each byte."""

from statistics import median

from runner import Runner
from table import Table, factor, verdict

LIMIT = 3

# Each shape's file, and its twin. The shape called pipe reads its file through cat.
SHAPES = {
    "wide rows": ("wide.tsv", "plain.tsv"),
    "long keys": ("long-keys.tsv", "plain.tsv"),
    "all quoted": ("all-quoted.csv", "plain.csv"),
    "CRLF": ("crlf.tsv", "plain.tsv"),
    "one hot key": ("hot-key.tsv", "plain.tsv"),
    "sorted": ("sorted.tsv", "plain.tsv"),
    "all equal": ("all-equal.tsv", "plain.tsv"),
    "pipe": ("plain.tsv", "plain.tsv"),
}

# The probe's table holds the keys of the file that probes it.
COMMANDS = {
    "top": "gtopk -n 100 -k 4",
    "count": "gtopk --count -n 20 -k 2",
    "sum": "gtopk --sum 4 -n 20 -k 2",
    "filter": "gpartition --where '4>500' -f 1,2,4",
    "build": "ghash-build -m multivalue -k 2 -o out",
    "probe": "ghash-query {file}.ght",
    "hash parts": "gpartition --hash 16 -k 2 -o out",
}


def _slowdown(runner: Runner, command: str, file: str, twin: str) -> float:
    plain = f"{command.format(file=twin)} {twin}"
    awkward = f"{command.format(file=file)} {file}"
    if file == twin:
        awkward = f"cat {file} | {command.format(file=file)}"
    pairs = [(runner.seconds(awkward), runner.seconds(plain)) for _ in range(runner.runs_without_peers)]
    ratio = median(first for first, _ in pairs) / median(second for _, second in pairs)
    return ratio * runner.workload.size(twin) / runner.workload.size(file)


def measure(runner: Runner) -> Table:
    columns = {"shape": 11, **dict.fromkeys(COMMANDS, 5), f"limit {LIMIT}x": 0}
    table = Table("Shapes: time for each byte, against the plain twin", columns)
    for shape, files in SHAPES.items():
        with table.row(shape) as add:
            for file in files:
                if not (runner.folder / f"{file}.ght").exists():
                    runner.seconds(f"ghash-build -m compacting -k 2 -o {file}.ght {file}")
            slowdowns = [_slowdown(runner, command, *files) for command in COMMANDS.values()]
            add(*map(factor, slowdowns), verdict(max(slowdowns) <= LIMIT))
    return table

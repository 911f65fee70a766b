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
    "JSON, long strings": ("long-strings.jsonl", "plain.jsonl"),
    "JSON, deep": ("deep.jsonl", "plain.jsonl"),
    "JSON, any order": ("shuffled.jsonl", "plain.jsonl"),
    "JSON, escapes": ("escapes.jsonl", "plain.jsonl"),
}

# The probe's table holds the keys of the file that probes it.
COMMANDS = {
    "top": "gtopk -n 100 -k {amount}",
    "count": "gtopk --count -n 20 -k {user}",
    "sum": "gtopk --sum {amount} -n 20 -k {user}",
    "filter": "gpartition --where '{amount}>500' -f {id},{user},{amount}",
    "build": "ghash-build -m multivalue -k {user} -o out",
    "probe": "ghash-query {file}.ght",
    "hash parts": "gpartition --hash 16 -k {user} -o out",
}


def _for_file(command: str, file: str) -> str:
    numbers = {"id": 1, "user": 2, "amount": 4}
    return command.format(file=file, **{name: name if "json" in file else at for name, at in numbers.items()})


def _slowdown(runner: Runner, command: str, file: str, twin: str) -> float:
    plain = f"{_for_file(command, twin)} {twin}"
    awkward = f"{_for_file(command, file)} {file}"
    if file == twin:
        awkward = f"cat {file} | {_for_file(command, file)}"
    pairs = [(runner.seconds(awkward), runner.seconds(plain)) for _ in range(runner.runs_without_peers)]
    ratio = median(first for first, _ in pairs) / median(second for _, second in pairs)
    return ratio * runner.workload.size(twin) / runner.workload.size(file)


def measure(runner: Runner) -> Table:
    columns = {"shape": 18, **dict.fromkeys(COMMANDS, 5), f"limit {LIMIT}x": 0}
    table = Table("Shapes: time for each byte, against the plain twin", columns)
    for shape, files in SHAPES.items():
        with table.row(shape) as add:
            for file in files:
                if not (runner.folder / f"{file}.ght").exists():
                    runner.seconds(_for_file("ghash-build -m compacting -k {user} -o {file}.ght {file}", file))
            slowdowns = [_slowdown(runner, command, *files) for command in COMMANDS.values()]
            add(*map(factor, slowdowns), verdict(max(slowdowns) <= LIMIT))
    return table

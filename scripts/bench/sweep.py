"""Each command with each pair of its everyday options and formats, for each byte, against the plain run.

An option that makes more work by its nature has a reason here. A pair is then slow only if it takes much longer
than its two options do apart, and it too may have a reason.
"""

import itertools
from dataclasses import dataclass, replace

from runner import Runner
from table import Table, factor
from workload import Workload

LIMIT = 3
PAIR_LIMIT = 1.5  # times the sum of its options' own times
SCALE = 0.2  # of the workload, since there are about a thousand runs


@dataclass(frozen=True)
class Option:
    words: str = ""
    reason: str = ""  # why it may be over the limit by itself
    file: str = ""  # in place of fact.csv
    piped: bool = False
    group: str = ""  # options that share a word of this exclude each other

    def __str__(self) -> str:
        return "a pipe" if self.piped else self.file or f"`{self.words}`"


_READING = [
    Option(file="fact.jsonl", group="file tsv"),
    Option(file="fact.json", group="file tsv"),
    Option(file="fact.csv.gz", reason="one thread inflates", group="file"),
    Option(reason="cat takes a core, and the kernel copies each byte twice more", piped=True),
    Option("--where amount>10"),
    Option("--where note=paid,gift,late"),
    Option("--where user~^[a-f]+[0-9]", reason="PCRE2 is called for each row"),
    Option("--if amount>10"),
    Option("--let tax=amount*0.2"),
    Option("--let start=substr(user,1,3)"),
    Option("--null NA"),
    Option("--bad-rows=skip"),
]
_PRINTING = [
    Option("--to tsv --omit-header", group="to tsv"),
    Option("--to jsonl", group="to"),
    Option("--to table", reason="widths are measured", group="to"),
    Option("-o out.gz", reason="the output is compressed"),
]
_COLUMNS = [
    Option("--columns user,amount", group="columns"),
    Option("--columns !note,who=user", group="columns"),
]
_MANY_KEYS = "many keys outgrow the cache"
_PAIR_REASONS = {
    f"{file} with `--to table`": "every member of every row is matched with a column by its name"
    for file in ("fact.jsonl", "fact.json")
}

# The plain run of each command, and its options. A later option takes the place of the plain run's.
COMMANDS = {
    "top": (
        "gtopk -n 100 -k amount",
        [
            *_READING,
            *_PRINTING,
            *_COLUMNS,
            Option("-g cat", reason="every row's group is looked up"),
            Option("--rank"),
            Option("--ties=all"),
        ],
    ),
    "totals": (
        "gtopk --sum amount -k cat",
        [
            *_READING,
            *_PRINTING,
            Option("--count --percent"),
            Option("--min ts --max ts"),
            Option("--stddev amount"),
            Option("--last note"),
            Option("--median amount", reason="every value is kept"),
            Option("--distinct user", reason=_MANY_KEYS),
            Option("-g note"),
        ],
    ),
    "filter": ("gpartition --where id>0", [*_READING, *_PRINTING, *_COLUMNS]),
    "parts": (
        "gpartition --hash 16 -k user -o out",
        [*_READING, *_PRINTING[:2], *_COLUMNS, Option("--zstd", reason="the output is compressed")],
    ),
    "new rows": ("ghash-build --print=new -k user", [*_READING, *_PRINTING, *_COLUMNS]),
    "build": ("ghash-build -m multivalue -k user -o out", [*_READING, Option("-f amount,ts")]),
    "join": (
        "ghash-query -k cat cats.csv",
        [
            *_READING,
            *_PRINTING,
            *_COLUMNS,
            *(Option(f"--join={kind}", group="join") for kind in ("left", "full")),
            Option("--join=semi", group="join values"),
            Option("-f tier", group="values"),
        ],
    ),
}


def _cost(runner: Runner, plain: str, options: tuple[Option, ...]) -> float:
    """Seconds for each byte of text, in the best run."""
    file = next((option.file for option in options if option.file), "fact.csv")
    command = " ".join([plain, *(option.words for option in options)])
    command = f"cat {file} | {command}" if any(option.piped for option in options) else f"{command} {file}"
    return min(runner.seconds(command) for _ in range(runner.runs)) / runner.workload.size(
        file.removesuffix(".gz")
    )


def _sweep(runner: Runner, plain: str, options: list[Option]) -> list[str]:
    base = _cost(runner, plain, ())
    alone = {option: _cost(runner, plain, (option,)) / base for option in options}
    pairs: dict[tuple[Option, Option], float] = {}
    for first, second in itertools.combinations(options, 2):
        if set(first.group.split()).isdisjoint(second.group.split()):
            pairs[first, second] = _cost(runner, plain, (first, second)) / base
    slow = [(str(option), ratio, option.reason) for option, ratio in alone.items() if ratio > LIMIT]
    for (first, second), ratio in pairs.items():
        if ratio > max(LIMIT, PAIR_LIMIT * (alone[first] + alone[second])):
            name = f"{first} with {second}"
            slow.append((name, ratio, _PAIR_REASONS.get(name, "")))
    explained = [f"{name} {factor(ratio)}: {reason}" for name, ratio, reason in slow if reason]
    unexplained = [f"{name} {factor(ratio)}" for name, ratio, reason in slow if not reason]
    return [str(len(pairs)), "; ".join(unexplained) or "none", "; ".join(explained) or "none"]


def measure(runner: Runner) -> Table:
    columns = {"command": 8, "pairs": 0, f"over {LIMIT}x without a reason": 0, "with one": 0}
    table = Table("Options: time for each byte, against the plain run", columns)
    small = replace(runner, workload=Workload(runner.workload.scale * SCALE))
    for name, (plain, options) in COMMANDS.items():
        with table.row(name) as add:
            add(*_sweep(small, plain, options))
    return table

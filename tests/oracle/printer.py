"""New columns, parts, joined objects and tables, against Python's csv and json."""

import csv
import io
import json
import shutil
from pathlib import Path

from trial import Trial, lines

PLAIN = ["a", "12", "x" * 15, "y" * 16, "z" * 33]
AWKWARD = ["", ",", '"', 'x"y', "a\tb", "a\nb", "\\", "\\N", "\x01", "é", " a", "null", "w" * 16 + '"']
LETS = {
    "copy=concat(a, '')": lambda row: row["a"],
    "b=concat(b, a)": lambda row: row["b"] + row["a"],
    "a=concat(b, '')": lambda row: row["b"],
    "twice=n*2": lambda row: int(row["n"]) * 2,
    "either=if(n>6, n+1, if(n>3, null, '7'))": lambda row: [*"7777", None, None, None, 8, 9, 10][int(row["n"])],
}


def random_rows(rng, names):
    values = PLAIN * rng.choice([1, 20]) + AWKWARD
    return [
        {"k": rng.choice("pqr"), "n": str(rng.randrange(10))} | {name: rng.choice(values) for name in names}
        for _ in range(rng.randint(1, 40))
    ]


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([rows[0].keys(), *(row.values() for row in rows)])
    return out.getvalue().encode()


def as_json(rng, rows):
    return lines(json.dumps(row, ensure_ascii=rng.random() < 0.5) + rng.choice(["", "", " "]) for row in rows)


def read(data, to):
    """Each row as its names and values, in order."""
    if to == "jsonl":
        return [json.loads(line, object_pairs_hook=list) for line in data.splitlines()]
    names, *rows = csv.reader(io.StringIO(data.decode(), newline=""))
    return [list(zip(names, row, strict=True)) for row in rows]


def written(rows, names, to):
    def spell(value):
        return value if to == "jsonl" else "" if value is None else str(value)

    return [[(name, spell(row[name])) for name in names] for row in rows]


def derived_input(rng, needed=()):
    """The options, the input, the rows with their new columns, the names that are printed, and the format."""
    rows, to = random_rows(rng, "ab"), rng.choice(["csv", "jsonl"])
    is_json = rng.random() < 0.3
    data = as_json(rng, rows) if is_json else as_csv(rows)
    options = ["--jsonl"] if is_json else ["--csv", "-H"]
    for let in rng.sample(list(LETS), rng.randint(0, 3)):
        options += ["--let", let]
        for row in rows:
            row[let.partition("=")[0]] = LETS[let](row)
    names = list(rows[0])
    if rng.random() < 0.5 or (is_json and to == "csv"):
        names = list(dict.fromkeys([*rng.sample(names, rng.randint(1, 4)), *needed]))
        options += ["--columns", ",".join(names)]
    return [*options, f"--to={to}"], data, rows, names, to


def new_rows(rng):
    options, data, rows, names, to = derived_input(rng)
    firsts = [row for at, row in enumerate(rows) if all(row["n"] != other["n"] for other in rows[:at])]
    for command, kept in (["gpartition", "--if=1"], rows), (["ghash-build", "--print=new", "-k", "n"], firsts):
        trial = Trial(rng, [*command, *options], data)
        trial.expect("status", trial.status, 0)
        trial.expect("rows", read(trial.output, to), written(kept, names, to))


def parts(rng):
    options, data, rows, names, to = derived_input(rng, "n")
    hive = ["--hive"] if rng.random() < 0.7 and not ("--columns" in options and "k" in names) else []
    shutil.rmtree("parts", ignore_errors=True)
    command = ["gpartition", "--by-value", *hive, "-k", "k", "--no-sync", "-o", "parts", *options]
    trial = Trial(rng, command, data)
    trial.expect("status", trial.status, 0)
    if hive and "--jsonl" not in options and "k" in names:
        names.remove("k")
    for key in {row["k"] for row in rows}:
        part = Path("parts", f"k={key}/part-00000.{to}" if hive else f"{key}.{to}")
        own = [row for row in rows if row["k"] == key]
        trial.expect(key, read(part.read_bytes(), to), written(own, names, to))


def joined_objects(rng):
    """Some rows have a member with the name of the table's column, which is then the one that is chosen."""
    table = {row["k"]: row for row in random_rows(rng, "tu")}
    Path("table.csv").write_bytes(as_csv(list(table.values())))
    rows = [
        {name: value for name, value in row.items() if name not in "tu" or rng.random() < 0.3}
        for row in random_rows(rng, "atu")
    ]
    joined = [{"t": None, "u": None} | table.get(row["k"], {}) | row for row in rows]
    names, to = rng.sample("katu", rng.randint(1, 4)), rng.choice(["csv", "jsonl"])
    options = ["-l", "-k", "k", "-f", "t,u", "--columns", ",".join(names), f"--to={to}"]
    trial = Trial(rng, ["ghash-query", *options, "table.csv"], as_json(rng, rows))
    trial.expect("status", trial.status, 0)
    trial.expect("rows", read(trial.output, to), written(joined, names, to))

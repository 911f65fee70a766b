"""gtopk's options in random combinations, against SQLite and sort."""

import os
import sqlite3
import subprocess

from trial import Trial, lines

STEM = "https://example.org/a/long/path/that/every/key/shares/"


def random_rows(rng):
    """Each row is its number, two groups, two numbers and two texts. A number may be empty."""
    count = rng.choice([0, 1, 20, 300, 300, 5000])
    spread, groups = rng.choice([2, 30, 10**6]), rng.choice([1, 4, 2000])
    base, stem = rng.choice([0, -spread // 2, 10**18]), rng.choice(["", STEM[:6], STEM])

    def number():
        return None if rng.random() < 0.1 else base + rng.randrange(spread)

    def text():
        return stem + rng.choice(["", "k", "K", "é"]) + str(rng.randrange(spread))[1:]

    rows = [
        (rng.randrange(groups), rng.choice(["", "1"]), number(), number(), text(), text()) for _ in range(count)
    ]
    if rng.random() < 0.3:
        rows.sort(key=lambda row: (row[2] or 0, row[4]), reverse=rng.random() < 0.5)
    return [(i, *row) for i, row in enumerate(rows)]


def as_text(rows):
    return lines(",".join("" if value is None else str(value) for value in row) for row in rows)


def ask(rows, query):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (id, g, h, m, n, s, u)")
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    return database.execute(query).fetchall()


class Window:
    """The options that cut a ranking, and the query that does the same to a table with an `id`."""

    def __init__(self, rng, groups):
        self.limit, self.offset = rng.choice([0, 1, 1, 3, 10, 150, 2000, "all"]), rng.choice([0, 0, 1, 5, 200])
        self.ties, self.groups = rng.choice(["first", "last", "all"]), groups
        self.rank, self.ascending = rng.random() < 0.5, rng.random() < 0.5
        self.options = [f"-n{self.limit}", f"--offset={self.offset}", f"--ties={self.ties}"]
        self.options += ["--rank"] * self.rank + ["-a"] * self.ascending + [f"-g{group}" for group in groups]

    def query(self, columns, source, order):
        partition = "PARTITION BY " + ", ".join(self.groups) if self.groups else ""
        end = 0 if self.limit == 0 else 10**9 if self.limit == "all" else self.offset + self.limit
        return f"""
            SELECT {columns} {", place" * self.rank} FROM (SELECT *,
                row_number() OVER ({partition} ORDER BY {order}, id {"DESC" * (self.ties == "last")}) AS place,
                rank() OVER ({partition} ORDER BY {order}) AS shared_place,
                min(id) OVER ({partition}) AS appearance FROM ({source}))
            WHERE place > {self.offset} AND {"shared_place" if self.ties == "all" else "place"} <= {end}
            ORDER BY appearance, place"""


def check(rng, options, rows, names, query):
    trial = Trial(rng, ["gtopk", *options], b"id,g,h,m,n,s,u\n" + as_text(rows))
    trial.prints(lines([names + ",rank" * ("--rank" in options)]) + as_text(ask(rows, query)))


def best_rows(rng):
    window = Window(rng, rng.choice([[], [], ["g"], ["h", "g"]]))
    nulls, keys, order = rng.choice(["first", "last", "drop"]), [], []
    columns = rng.sample("mnsu", rng.choice([1, 1, 2, 3]))
    for column in columns:
        word = rng.choice(["", ":num", ":i64", ":size"] if column in "mn" else [":str", ":str", ":icase"])
        direction = rng.choice(["", ":asc", ":desc"])
        keys.append(column + word + direction)
        order.append(
            f"{column} {'COLLATE NOCASE' * (word == ':icase')} "
            f"{direction[1:] or ('asc' if window.ascending else 'desc')} NULLS {nulls.replace('drop', 'last')}"
        )
    kept = " AND ".join(f"{column} NOT NULL" for column in columns) if nulls == "drop" else "1"
    query = window.query("id,g,h,m,n,s,u", f"SELECT * FROM t WHERE {kept}", ", ".join(order))
    options = [*window.options, f"--nulls={nulls}", "-k", ",".join(keys)]
    check(rng, options, random_rows(rng), "id,g,h,m,n,s,u", query)


def most_frequent(rng):
    window = Window(rng, rng.choice([[], ["g"], ["h", "g"]]))
    keys = rng.sample("mnsu", rng.choice([1, 1, 2]))
    columns = ",".join(window.groups + keys)
    source = f"SELECT count(*) AS count, min(id) AS id, {columns} FROM t GROUP BY {columns}"
    query = window.query(f"count,{columns}", source, "count ASC" if window.ascending else "count DESC")
    options = [*window.options, "--count", *(f"-k{key}{':num' * (key in 'mn')}" for key in keys)]
    check(rng, options, random_rows(rng), f"count,{columns}", query)


def large_sort(rng):
    """Enough rows for the radix sorts, and for many cuts back to K."""
    count, spread = 70000, rng.choice([50, 10**5, 10**17])
    stem, limit = rng.choice(["", STEM]), rng.choice([20000, count])
    data = lines(
        f"{stem}{rng.randrange(spread):x}\t{rng.randrange(-spread, spread)}.5\t{i}" for i in range(count)
    )
    ours, theirs = rng.choice(
        [
            ("1:str", "-k1,1r"),
            ("2", "-k2,2nr"),
            ("2:asc,1:str", "-k2,2n -k1,1r"),
            ("1:str:asc,2", "-k1,1 -k2,2nr"),
        ]
    )
    by_sort = subprocess.check_output(
        ["sort", "-s", *theirs.split()], input=data, env=os.environ | {"LC_ALL": "C"}
    )
    Trial(rng, ["gtopk", f"-n{limit}", "-k", ours], data).prints(b"".join(by_sort.splitlines(True)[:limit]))

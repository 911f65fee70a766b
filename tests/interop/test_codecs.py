"""DuckDB, Polars, pyarrow and Spark read every block and frame of our compressed files."""

import subprocess

import duckdb
import polars
import pyarrow.csv
from support import Case, spark_csv

ROWS = 200_000


class Codecs(Case):
    def write(self, name):
        source = self.save_csv(["id", "text"], ((number, f"row {number}") for number in range(ROWS)))
        subprocess.run(["gtopk", "-n", "all", "-k", "id", "-o", self.folder / name, source], check=True)
        return str(self.folder / name)

    def check(self, rows):
        self.assertTrue([tuple(row) for row in rows] == [(str(n), f"row {n}") for n in reversed(range(ROWS))])

    def test_duckdb(self):
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            for name in "out.csv.gz", "out.csv.zst":
                rows = database.execute("FROM read_csv(?, all_varchar = true)", [self.write(name)])
                self.check(rows.fetchall())

    def test_polars(self):
        for name in "out.csv.gz", "out.csv.zst":
            self.check(polars.read_csv(self.write(name), infer_schema=False).rows())

    def test_pyarrow(self):
        for name in "out.csv.gz", "out.csv.zst":
            self.check(
                (str(row["id"]), row["text"]) for row in pyarrow.csv.read_csv(self.write(name)).to_pylist()
            )

    def test_spark(self):
        for name in "out.csv.gz", "out.csv.zst":
            self.check(spark_csv().csv(self.write(name)).collect())

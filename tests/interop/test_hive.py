"""DuckDB and Spark read a --hive directory back whole, whatever its keys are."""

import itertools
import subprocess

import duckdb
from support import Case, spark_csv

KEYS = [
    *[
        "plain",
        "Plain",
        "",
        " ",
        "a b",
        "a+b",
        "007",
        ".",
        "..",
        "-rf",
        "_hidden",
        "I/O",
        "I%2FO",
        "100%",
        "k=v",
    ],
    *["NULL", "null", "__HIVE_DEFAULT_PARTITION__", "é", "天地", "🙂", "tab\there", "two\nlines", "del\x7f"],
    *["\"#'*:?\\{}[]^", "a,b;c", "<|>&$~`!@()"],
]


class Hive(Case):
    def setUp(self):
        super().setUp()
        pairs = itertools.product(KEYS, ["x", ""], ["1.50", 'say "a,b"'])
        rows = [(str(number), key, inner, value) for number, (key, inner, value) in enumerate(pairs)]
        self.source = self.save_csv(["id", "key", "inner_key", "value"], rows)
        self.expected = {number: (key or None, inner or None, value) for number, key, inner, value in rows}

    def check(self, read):
        for options, nights in itertools.product([[], ["--gzip"]], [1, 2]):
            mode = ["--by-value", "--hive", "-k", "key,inner_key", *options]
            parts = self.partition(self.source, *mode)
            for _ in range(1, nights):
                subprocess.run(["gpartition", *mode, "--append", "-o", parts, self.source], check=True)
            rows = read(parts)
            wrong = [
                (self.expected[row[0]], row[1:]) for row in rows if self.expected[row[0]] != tuple(row[1:])
            ]
            self.assertEqual(wrong, [])
            self.assertCountEqual([row[0] for row in rows], [*self.expected] * nights)

    def test_duckdb(self):
        query = """SELECT id, key, inner_key, value FROM read_csv(?, header = true, all_varchar = true,
            hive_partitioning = true, hive_types_autocast = false)"""
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            self.check(lambda parts: database.execute(query, [f"{parts}/*/*/*"]).fetchall())

    def test_spark(self):
        self.check(
            lambda parts: spark_csv().csv(str(parts)).select("id", "key", "inner_key", "value").collect()
        )

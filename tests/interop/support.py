"""What the tests share: a folder to work in, gpartition, and one Spark session."""

import csv
import functools
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from pyspark.sql import SparkSession


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def partition(self, source, *options):
        """Returns the directory of parts."""
        parts = tempfile.mkdtemp(dir=self.folder)
        subprocess.run(["gpartition", *options, "--no-sync", "-o", parts, source], check=True)
        return Path(parts)

    def save_csv(self, header, rows):
        path = self.folder / "rows.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return path


def manifest(parts):
    with (parts / ".manifest.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def tiles(parts):
    """Each part's path, and the rows and columns that it covers."""
    for line in manifest(parts):
        row, column = int(line["row0"]) - 1, int(line["col0"]) - 1
        yield (
            parts / line["path"],
            (slice(row, row + int(line["nrows"])), slice(column, column + int(line["ncols"]))),
        )


@functools.cache
def spark():
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1", LC_ALL="C.UTF-8")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.log.level": "ERROR",
        "spark.sql.sources.parallelPartitionDiscovery.threshold": "10000",
        "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def spark_csv():
    """A reader of RFC 4180 files with a header."""
    return spark().read.options(header=True, multiLine=True, escape='"')

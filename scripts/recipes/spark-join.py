#!/usr/bin/env python3
"""A join on Spark, and if asked a global top K of the result, with gfilters doing the work on each executor.

    ghash-build --min-rows=1 -k id -o users.ght users.csv
    spark-submit --master URL --files "users.ght,$(command -v ghash-query),$(command -v gtopk)" \\
        spark-join.py -n 100 -r amount users.ght user orders.csv best

INPUT is one UTF-8 file with a header, and no line end within a field, since Spark splits it by lines. OUTPUT is
a new directory, whose part files in order hold what one machine would print. Executors need bash and the
libraries that the programs link. The master must not be local[N], which leaves --files out of the working
directory.
"""

import argparse
import itertools
import os
import shlex
from collections.abc import Iterable

from pyspark import RDD, SparkContext


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-p", dest="partitions", type=int, help="the least number of partitions")
    parser.add_argument("-n", dest="limit", type=int, help="keep only so many of the best rows")
    parser.add_argument("-r", dest="rank", metavar="COLS", help="the columns that -n ranks by")
    for name in "table", "key", "input", "output":
        parser.add_argument(name, metavar=name.upper())
    arguments = parser.parse_args()
    if (arguments.limit is None) != (arguments.rank is None):
        parser.error("-n and -r go together")
    return arguments


def through(lines: "RDD[str]", header: str, commands: list[list[str]]) -> "RDD[str]":
    """Pipes each partition through the commands. Only the first has a header, before and after."""

    def add_header(index: int, rows: Iterable[str]) -> Iterable[str]:
        return itertools.chain([header] if index else [], rows)

    def drop_header(index: int, rows: Iterable[str]) -> Iterable[str]:
        return itertools.islice(rows, 1 if index else 0, None)

    # Spark gives each task one core.
    pipeline = " | ".join(shlex.join([*command, "-H", "--threads=1"]) for command in commands)
    shell = shlex.join(["bash", "-o", "pipefail", "-c", pipeline])
    piped = lines.mapPartitionsWithIndex(add_header).pipe(shell, checkCode=True)
    return piped.mapPartitionsWithIndex(drop_header)


def main() -> None:
    arguments = parse_arguments()
    context = SparkContext(appName="gfilters join")
    lines = context.textFile(arguments.input, arguments.partitions)
    join = ["./ghash-query", f"--key={arguments.key}", "./" + os.path.basename(arguments.table)]

    if arguments.rank is None:
        result = through(lines, lines.first(), [join])
    else:
        best = ["./gtopk", f"--limit={arguments.limit}", f"--key={arguments.rank}"]
        # The partitions come back in order, so the earlier row still wins a tie.
        candidates = through(lines, lines.first(), [join, best]).collect()
        result = through(context.parallelize(candidates, 1), candidates[0], [best])
    result.saveAsTextFile(arguments.output)
    context.stop()


if __name__ == "__main__":
    main()

"""--hash-function puts random keys where Spark, PyIceberg and a Kafka client put them."""

import csv
import random
import struct

from kafka.partitioner.default import murmur2
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import IntegerType, LongType, StringType
from support import Case, manifest, spark_csv

COUNT, PARTS = 3000, 37
LETTERS = 'abcXYZ019 ,"\n\\é天🙂'
COLUMNS = {"text": "text", "narrow": "narrow:i32", "wide": "wide:i64"}


def random_integer(rng, bits):
    edges = [0, -1, 2 ** (bits - 1) - 1, -(2 ** (bits - 1))]
    return rng.choice([rng.choice(edges), rng.randint(-999, 999), rng.getrandbits(bits) - 2 ** (bits - 1)])


class Hashes(Case):
    def setUp(self):
        super().setUp()
        rng = random.Random(1)
        self.keys = {
            "text": ["".join(rng.choices(LETTERS, k=rng.randint(0, 40))) for _ in range(COUNT)],
            "narrow": [random_integer(rng, 32) for _ in range(COUNT)],
            "wide": [random_integer(rng, 64) for _ in range(COUNT)],
        }

    def save(self):
        return self.save_csv(["id", *self.keys], zip(range(COUNT), *self.keys.values(), strict=True))

    def ours(self, function, key, *options):
        parts = self.partition(
            self.save(), f"--hash={PARTS}", f"--hash-function={function}", "-k", key, *options
        )
        found = {}
        for part, line in enumerate(manifest(parts)):
            with (parts / line["path"]).open(newline="", encoding="utf-8") as file:
                found |= {int(row["id"]): part for row in csv.DictReader(file)}
        return [found[row] for row in range(COUNT)]

    def assert_same(self, ours, theirs, key):
        self.assertEqual([row for row in range(COUNT) if ours[row] != theirs[row]][:5], [], key)

    def spark_rows(self):
        return spark_csv().schema("id int, text string, narrow int, wide long").csv(str(self.save()))

    def test_spark_hash_with_nulls_and_several_columns(self):
        self.keys["narrow"][::7] = [None] * len(self.keys["narrow"][::7])
        for names in ["text"], ["narrow"], ["wide"], ["wide", "text", "narrow"]:
            theirs = self.spark_rows().selectExpr("id", f"pmod(hash({', '.join(names)}), {PARTS})").collect()
            self.assert_same(
                self.ours("spark", ",".join(map(COLUMNS.get, names)), "--null="), dict(theirs), names
            )

    def test_spark_repartition(self):
        theirs = self.spark_rows().repartition(PARTS, "wide").selectExpr("id", "spark_partition_id()").collect()
        self.assert_same(self.ours("spark", "wide:i64"), dict(theirs), "wide")

    def test_iceberg_buckets(self):
        for name, kind in ("text", StringType()), ("narrow", IntegerType()), ("wide", LongType()):
            theirs = list(map(BucketTransform(PARTS).transform(kind), self.keys[name]))
            self.assert_same(self.ours("iceberg", COLUMNS[name]), theirs, name)

    def test_kafka_murmur2(self):
        serializers = {"text": str.encode, "narrow": struct.Struct(">i").pack, "wide": struct.Struct(">q").pack}
        for name, serialize in serializers.items():
            theirs = [(murmur2(serialize(key)) & 0x7FFFFFFF) % PARTS for key in self.keys[name]]
            self.assert_same(self.ours("kafka", COLUMNS[name]), theirs, name)

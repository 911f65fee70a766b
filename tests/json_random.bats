# Seeded random JSON and logs against Python, under random tunings. SEED=N and ROUNDS=N try others.
load helper

check() {
	python3 -B "$BATS_TEST_DIRNAME/oracle/main.py" "$@"
}

@test "paths find what Python's json finds, and a spoiled row is bad by itself" {
	check objects.columns 40
}

@test "runs of rows that are alike teach nothing wrong about the rows after them" {
	check objects.runs 30
}

@test "counts, order and tests go by the text that Python's json reads" {
	check objects.keys 15
}

@test "joined rows parse, and have the members of both sides" {
	check objects.joins 15
}

@test "--to=jsonl writes what Python's json writes" {
	check objects.conversions 5
}

@test "a log's fields are those of a regular expression" {
	check logs.columns 25
}

# Seeded random totals against Python's fractions, under random tunings. SEED=N and ROUNDS=N try others.
load helper

check() {
	python3 -B "$BATS_TEST_DIRNAME/oracle/main.py" "$@"
}

@test "totals of every type, by keys, periods and groups, are exact" {
	check totals.text 100
}

@test "totals of a few frequent keys are exact" {
	check totals.frequent_keys 12
}

@test "totals that spill are the same" {
	check totals.spilling 5
}

@test "totals of binary numbers are exact, or the nearest double" {
	check totals.binary 50
}

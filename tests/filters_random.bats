# Seeded random tests and columns against SQLite, under random tunings. SEED=N and ROUNDS=N try others.
load helper

check() {
	python3 -B "$BATS_TEST_DIRNAME/oracle/main.py" "$@"
}

@test "every command keeps the rows and columns that SQLite selects" {
	check filters.text 100
}

@test "tests on binary records agree with SQLite" {
	check filters.binary 40
}

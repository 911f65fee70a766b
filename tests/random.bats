# Seeded random inputs against the independent answers of tests/oracle, under random chunk sizes, thread counts
# and SIMD levels, from files and pipes. SEED=N and ROUNDS=N try others.
load helper

check() {
	python3 -B "$BATS_TEST_DIRNAME/oracle/main.py" "$@"
}

@test "untidy CSV is split, ranked, converted and rejected as another reader does it" {
	check rows.ranked 80
}

@test "untidy CSV fields are counted without their quoting, and printed with it" {
	check rows.counted 40
}

@test "untidy CSV passes through a streaming command unchanged" {
	check rows.streamed 40
}

@test "-w splits as Python's str.split does" {
	check rows.words 15
}

@test "numbers of any length order and match as Decimal's do" {
	check keys.numbers 25
}

@test "numbers with grouped digits order and match as Decimal's do" {
	check keys.grouped_numbers 8
}

@test "sizes order and match by their exact number of bytes" {
	check keys.sizes 8
}

@test "i32 and i64 take the whole numbers that fit, and no others" {
	check keys.integers 6
}

@test "times in any zone and spelling order and match as datetime's do" {
	check keys.times 16
}

@test "binary keys of every type order and match as struct reads them" {
	check records.keys 60
}

@test "binary numbers print as repr prints them" {
	check records.printed 4
}

@test "keys, directions, nulls, groups, offsets, ties and ranks agree with SQLite" {
	check ranking.best_rows 80
}

@test "counts, with groups, offsets, ties and ranks, agree with SQLite" {
	check ranking.most_frequent 40
}

@test "a large K and a full sort agree with sort -s" {
	check ranking.large_sort 5
}

# Seeded random matrices in all eight formats: each part is Python's slice, and --merge gives the whole back.
load helper

check() {
	python3 -B "$BATS_TEST_DIRNAME/matrix_check.py" "$1" "${SEED:-1}" "${ROUNDS:-32}"
}

@test "dense text splits into its slices and merges back" {
	check dense
}

@test "raw values split into their slices and merge back" {
	check raw
}

@test "NumPy arrays split into their slices and merge back" {
	check numpy
}

@test "cell files split into their slices and merge back" {
	check cells
}

@test "Matrix Market coordinates of every field and symmetry split and merge back" {
	check coordinate
}

@test "Matrix Market arrays of every field and symmetry split and merge back" {
	check array
}

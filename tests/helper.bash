# Every test runs in an empty folder of its own, with the programs under test first on PATH.
# GF_BUILD is the build folder, and GF_BIN may name other programs in it, such as the simulator's.
bats_require_minimum_version 1.5.0

export ROOT=${BATS_TEST_DIRNAME%/tests*}
export GF_BUILD=${GF_BUILD:-$ROOT/build}
export GOLDEN=$ROOT/tests/golden

setup() {
	PATH=${GF_BIN:-$GF_BUILD/bin}:$PATH
	export LC_ALL=C
	set -o pipefail
	mkdir "$BATS_TEST_TMPDIR/work"
	cd "$BATS_TEST_TMPDIR/work" || return
}

# needs CODEC...: a cross build may lack their libraries.
needs() {
	local codec
	for codec; do
		[[ $(gtopk --version) == *$codec* ]] || skip "built without $codec"
	done
}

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

# A cross build may lack libzstd.
needs_zstd() { [[ $(gtopk --version) == *zstd* ]] || skip 'built without zstd'; }

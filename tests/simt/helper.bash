# For the bats files that run the simulated card.
# shellcheck disable=SC2034 # those use the variables

setup() {
	set -o pipefail
	build=$(realpath "${GF_BUILD:-$BATS_TEST_DIRNAME/../build}")
	read -ra flavours <<<"${GF_SIMT_FLAVOURS:-plain asan race}"
	PATH=$build/simt-${flavours[0]}/bin:$PATH
	unset CUDA_VISIBLE_DEVICES "${!SIMT_@}" "${!GFILTERS_@}"
	cd "$BATS_TEST_TMPDIR" || return
	seq 6000 | awk '{ printf "%d,\"u \"\"%d\"\"\",%d.5\n", $1, $1 * 7 % 500, $1 * 7919 % 1000 }' >rows.csv
	head -n 300 rows.csv >few.csv
}

# rows_on_gpu COMMAND...: runs it into `out`, and prints how many rows the GPU had.
# A failure prints no number, since [[ $(...) ]] ignores the status.
rows_on_gpu() {
	local said
	said=$("$@" --stats -o out 2>&1) || { echo "$said" >&2 && return 1; }
	sed -n 's/.* gpu_rows=\([0-9]*\).*/\1/p' <<<"$said"
}

# stat_of NAME: its value in the line of --stats that is in the file `stats`.
stat_of() {
	tr ' ' '\n' <stats | sed -n "s/^$1=//p"
}

# used NAME: its value in SIMT_USAGE_FILE=usage.
used() {
	sed -n "s/^$1 //p" usage
}

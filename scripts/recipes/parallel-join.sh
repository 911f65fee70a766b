#!/usr/bin/env bash
# A sharded join with GNU parallel, and if asked a global top K of the result. Rows go to standard output.
#
#   parallel-join.sh [-p PARTS] [-n K -r RANK-COLS] SMALL SMALL-KEY LARGE LARGE-KEY [PARALLEL-OPTION...]
#   parallel-join.sh -n 100 -r amount users.csv id orders.csv user --sshlogin host1,host2
#
# Both inputs have headers, and both keys the same types. They are split by the same hash, so each worker needs
# only its own pair of parts, which parallel copies to it. Each host needs gfilters on its PATH.
# The rows are those of one machine, part by part. Ties in RANK-COLS go to the earlier part, so end the list with
# a unique column if that matters.
set -euo pipefail

usage() {
	echo "usage: ${0##*/} [-p PARTS] [-n K -r RANK-COLS] SMALL SMALL-KEY LARGE LARGE-KEY [PARALLEL-OPTION...]" >&2
	exit 2
}

best() {
	if [[ $LIMIT ]]; then gtopk -H -n "$LIMIT" -k "$RANK"; else cat; fi
}

# join_part JOB-NUMBER SMALL-PART LARGE-PART runs on a worker. Only the first keeps its header.
join_part() {
	set -o pipefail
	ghash-build -m multivalue -H -k "$SMALL_KEY" "$2" | ghash-query -H -k "$LARGE_COLUMNS" - "$3" | best |
		tail -n "+$(($1 == 1 ? 1 : 2))"
}

parts=16 LIMIT='' RANK=''
while getopts p:n:r: option; do
	case $option in
	p) parts=$OPTARG ;;
	n) LIMIT=$OPTARG ;;
	r) RANK=$OPTARG ;;
	*) usage ;;
	esac
done
shift $((OPTIND - 1))
[[ $# -ge 4 && ${LIMIT:+given} == "${RANK:+given}" ]] || usage

# A query takes its types from the table.
SMALL_KEY=$2 LARGE_COLUMNS=$(sed -E 's/(\\.)|:[a-z0-9]+/\1/g' <<<"$4")
export SMALL_KEY LARGE_COLUMNS LIMIT RANK
export -f best join_part

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
gpartition --hash "$parts" -H -k "$2" --no-sync -o "$work/small" -- "$1"
gpartition --hash "$parts" -H -k "$4" --no-sync -o "$work/large" -- "$3"
shift 4

transfer=()
[[ " $*" != *' '@(-S|--sshlogin|--slf)* ]] || transfer=(--transferfile '{1}' --transferfile '{2}' --cleanup)
PARALLEL_SHELL=$BASH parallel --link --keep-order --halt soon,fail=1 \
	--env best,join_part,SMALL_KEY,LARGE_COLUMNS,LIMIT,RANK "${transfer[@]}" "$@" \
	join_part '{#}' '{1}' '{2}' ::: "$work"/small/part-* ::: "$work"/large/part-* | best

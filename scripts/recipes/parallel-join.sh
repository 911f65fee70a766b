#!/usr/bin/env bash
# A sharded join with GNU parallel. It prints the joined rows, their top K, or their totals.
#
#   parallel-join.sh users.csv id orders.csv user --sshlogin host1,host2
#   parallel-join.sh -n 100 -r amount users.csv id orders.csv user
#   parallel-join.sh -t sum=amount -t count -k country users.csv id orders.csv user
#
#   -p PARTS   split each input into this many parts (16)
#   -f COLS    add only these columns of SMALL
#   -r COLS    rank the joined rows by these columns; needs -n
#   -t TOTAL   print this total of gtopk: count, sum=COLS, mean=COLS, min=COLS, max=COLS or distinct=COLS; repeatable
#   -k COLS    the columns to total by
#   -n K       print only the K best rows or totals
#
# Each input is JSON Lines or has a header, and both keys have the same types. Joining JSON Lines onto text needs -f.
# The inputs are split by the same hash, so each worker needs only its own pair of parts, which parallel copies to it.
# Each host needs gfilters on its PATH.
# Workers join and rank. Totals are made here from all the joined rows, so means and distinct counts are exact too.
# The rows are those of one machine, but come part by part, and ties go to the earlier part. End the list of -r with a
# unique column if that matters. A part of JSON Lines in which no row has the key, or a column of -r, is an error;
# fewer parts avoid that.
set -euo pipefail

usage() {
	echo "usage: ${0##*/} [-p PARTS] [-f COLS] [-n K -r COLS | [-n K] [-k COLS] -t TOTAL...]" \
		'SMALL SMALL-KEY LARGE LARGE-KEY [PARALLEL-OPTION...]' >&2
	exit 2
}

# The option with which to read a part.
format_of() {
	if [[ $1 == *.jsonl ]]; then echo --jsonl; else echo --header; fi
}

# split_by KEY FILE FOLDER. A column's name implies a header or JSON Lines, but its number does not.
split_by() {
	local header=()
	[[ ! $1 =~ ^[0-9]+(-[0-9]*)?($|[:,]) ]] || header=(--header)
	gpartition --hash "$parts" "${header[@]}" -k "$1" --no-sync -o "$3" -- "$2"
}

# join_part SMALL-PART LARGE-PART runs on a worker.
join_part() {
	set -o pipefail
	ghash-build -m multivalue "$(format_of "$1")" -k "$SMALL_KEY" ${FIELDS:+-f "$FIELDS" --optional "$FIELDS"} "$1" |
		ghash-query "$(format_of "$2")" -k "$LARGE_COLUMNS" - "$2" |
		if [[ $RANK ]]; then gtopk "$(format_of "$2")" -n "$LIMIT" -k "$RANK"; else cat; fi
}

parts=16 totals=() by='' FIELDS='' LIMIT='' RANK=''
while getopts p:f:r:t:k:n: option; do
	case $option in
	p) parts=$OPTARG ;;
	f) FIELDS=$OPTARG ;;
	r) RANK=$OPTARG ;;
	t) totals+=("--$OPTARG") ;;
	k) by=$OPTARG ;;
	n) LIMIT=$OPTARG ;;
	*) usage ;;
	esac
done
shift $((OPTIND - 1))
(($# >= 4)) || usage
if ((${#totals[@]})); then
	[[ -z $RANK ]] || usage
else
	[[ -z $by && ${LIMIT:+given} == "${RANK:+given}" ]] || usage
fi

# A query takes its types from the table.
SMALL_KEY=$2 LARGE_COLUMNS=$(sed -E 's/(\\.)|:[a-z0-9]+/\1/g' <<<"$4")
export SMALL_KEY LARGE_COLUMNS FIELDS LIMIT RANK
export -f format_of join_part

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
split_by "$2" "$1" "$work/small"
split_by "$4" "$3" "$work/large"
shift 4
# One part of JSON Lines may lack a member of -f, so only all of them together show a misspelled one.
if [[ $FIELDS && -e $work/small/part-00000.jsonl ]]; then gpartition --jsonl -f "$FIELDS" -o /dev/null "$work/small"; fi

large=("$work"/large/part-*) transfer=()
[[ " $*" != *' '@(-S|--sshlogin|--slf)* ]] || transfer=(--transferfile '{1}' --transferfile '{2}' --cleanup)
status=0
PARALLEL_SHELL=$BASH parallel --link --halt soon,fail=1 --results '{2}.out' \
	--env format_of,join_part,SMALL_KEY,LARGE_COLUMNS,FIELDS,LIMIT,RANK "${transfer[@]}" "$@" \
	join_part '{1}' '{2}' ::: "$work"/small/part-* ::: "${large[@]}" >/dev/null || status=$?
# --results keeps the workers' messages too.
find "$work/large" -name '*.out.err' -exec cat {} + >&2
((status == 0)) || exit "$status"

# Each result keeps its own header. It takes its part's place, since the suffix may decide the dialect.
for part in "${large[@]}"; do mv "$part.out" "$part"; done

format=$(format_of "${large[0]}")
if ((${#totals[@]})); then
	gtopk "$format" "${totals[@]}" ${by:+-k "$by"} -n "${LIMIT:-all}" "${large[@]}"
elif [[ $RANK ]]; then
	gtopk "$format" -n "$LIMIT" -k "$RANK" "${large[@]}"
else
	# This is cat with one header. The key's name settles the delimiter, as it did for the input.
	gpartition "$format" --hash 1 -k "$LARGE_COLUMNS" --select 0 "${large[@]}"
fi

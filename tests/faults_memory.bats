# A small --memory sends data to $TMPDIR, and changes no byte.
load helper
load faults/helper

setup_file() {
	seq 60000 | awk '{ print $1 * 7919 % 40009 "\t" $1 }' >"$BATS_FILE_TMPDIR/rows"
}

rows=$BATS_FILE_TMPDIR/rows

# Runs a command that must spill and leave nothing in $TMPDIR.
spilling() {
	mkdir -p scratch
	TMPDIR=scratch "$@" --memory=256K --stats 2>stats
	grep -q ' spilled=[1-9]' stats && [[ -z $(ls -A scratch) ]]
}

@test "builds in every mode" {
	for mode in --duplicates=last --mode=compacting --mode=multivalue; do
		spilling ghash-build $mode -k 1 -o small.ght "$rows"
		ghash-build $mode -k 1 "$rows" | cmp - small.ght
	done
	ghash-query --dump small.ght | sort | cmp - <(sort "$rows")
}

@test "an extended table, and one that comes through a pipe" {
	head -n 30000 "$rows" | ghash-build -m multivalue -k 1 -o t.ght
	tail -n +30001 "$rows" | spilling ghash-build --extend=t.ght -o t.ght
	ghash-build -m multivalue -k 1 "$rows" | cmp - t.ght
	spilling ghash-query -s - "$rows" < <(cat t.ght) | cmp - "$rows"
}

@test "a large K" {
	sort -s -k1,1nr "$rows" >sorted
	spilling gtopk -n all -k 1 "$rows" | cmp - sorted
	spilling gtopk -n 25000 -k 1 "$rows" | cmp - <(head -n 25000 sorted)
}

@test "many groups" {
	awk '!($1 in best) { order[++n] = $1 } { best[$1] = $0 }
		END { for (i = 1; i <= n; i++) print best[order[i]] }' "$rows" >expected
	spilling gtopk -n 1 -k 2 -g 1 "$rows" | cmp - expected
}

@test "--count" {
	awk '!count[$1]++ { order[++n] = $1 }
		END { for (i = 1; i <= n; i++) print count[order[i]] "\t" order[i] }' "$rows" | sort -s -k1,1nr >expected
	spilling gtopk --count -n all -k 1 "$rows" | cmp - expected
}

@test "--quantiles, from a pipe" {
	spilling gpartition --quantiles 7 -k 1 -o small < <(cat "$rows")
	gpartition --quantiles 7 -k 1 -o large "$rows"
	diff -r small large
	sort small/* | cmp - <(sort "$rows")
}

@test "partitions and matrices, whose buffers shrink instead" {
	for mode in --hash=100 --size=50K --matrix=BLOCK_WISE_M_N,7000,1; do
		gpartition $mode --tsv --no-sync --force -o small --memory=64K "$rows"
		gpartition $mode --tsv --no-sync --force -o large "$rows"
		diff -r small large
	done
	gpartition --merge --memory=64K small | cmp - "$rows"
}

@test "a TMPDIR that is missing is named, and the old output stays" {
	echo old >o
	TMPDIR=nowhere run -1 gtopk -n all -k 1 --memory=256K -o o "$rows"
	[[ $output == 'gtopk: nowhere: '*'No such file or directory' && $(<o) == old ]]
	only o
}

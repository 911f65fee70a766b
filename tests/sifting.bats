#!/usr/bin/env bats
# Rankings and totals take rows out of later compressed files before their turn. Nothing may show it.
# shellcheck disable=SC2154 # said is set by the checks
load helper
load oracle/expect

# Files of several blocks each. Rows span lines, and some lines are blank.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for i in 1 2 3 4; do
		awk -v i=$i 'BEGIN {
			print "id,key,n,note\r"
			for (row = i * 100000; row < i * 100000 + 9000; row++) {
				printf "%d,k%d,%d,\"%0200d\n,\"\"\"\r\n", row, row % 7 + (row % 500 ? 0 : i * 10), row * 7919 % 1009, 0
				if (row % 100 == 0) print "\r"
			}
		}' >$i.csv
		gzip -1k $i.csv
	done
	awk -F, '/^[0-9]/ {print $1 "," $2 "," $3}' ./?.csv >rows
}

data=$BATS_FILE_TMPDIR

@test "the best rows, and the earlier of equals" {
	for threads in 2 5; do
		observe 0 gtopk -k n -n 50 --columns=1-3 --stats --threads=$threads "$data"/?.csv.gz
		tail -n +2 "$BATS_TEST_TMPDIR/stdout" | tr -d '\r' | cmp - <(sort -s -t, -k3,3nr "$data/rows" | head -n 50)
		[[ $(figure rows_in) == 36000 && $(figure blank) == 360 ]]
		[[ $(figure bytes_in) == $(cat "$data"/?.csv | wc -c) ]]
	done
}

@test "the best rows of input that rises" {
	prints 'id\r\n408999\r\n408998\r\n408997\r\n' gtopk -k id -n 3 --columns=id --threads=3 "$data"/?.csv.gz
}

@test "counts and sums, with keys in order of first appearance" {
	awk -F, '$3 > 9 { if (!count[$2]++) keys[++n] = $2; sum[$2] += $3 }
		END { for (i = 1; i <= n; i++) print count[keys[i]] "," sum[keys[i]] "," keys[i] }' "$data/rows" |
		sort -s -t, -k1,1nr >expected
	for memory in 40M 1G; do
		gtopk -k key --count --sum=n --where='n>9' -n all --threads=3 --memory=$memory "$data"/?.csv.gz |
			tail -n +2 | tr -d '\r' | cmp - expected
	done
}

@test "a bad row keeps its line, and is saved if it is skipped" {
	sed '/^307001,/s/^/1,k1,x,\r\n/' "$data/3.csv" >bad.csv
	gzip -1k bad.csv
	line=$(grep -n '^1,k1,x' bad.csv)
	for job in '-k n' '-k key --sum=n'; do
		# shellcheck disable=SC2086 # words
		fails 1 "bad.csv.gz:${line%%:*}: *'x'*" gtopk $job --threads=4 "$data"/[12].csv.gz bad.csv.gz
		# shellcheck disable=SC2086 # words
		observe 0 gtopk $job --threads=4 --rejects=bad "$data"/[12].csv.gz bad.csv.gz
		holds bad '1,k1,x,\r\n'
	done
}

# Which thread decodes which block is up to the scheduler, so it may take a few runs until one is ahead.
@test "rows do leave early, and later files may be unlike the first" {
	printf '%s\n' id,key,n,note 1,k1,2000, 2,late,3, | gzip >short.gz
	{ echo id,key,n,note && seq 200000 | awk '{ print $1 "," ($1 % 3 ? "k1" : "new" $1 % 4) "," $1 % 3000 "," }'; } >long.csv
	gzip -1k long.csv
	{ cat "$data/rows" && zcat short.gz long.csv.gz | grep -v ^id; } >rows
	sort -s -t, -k3,3nr rows | sed -n 1,99p | cut -d, -f 1,3 >best
	awk -F, '{ sum[$2] += $3 } END { for (key in sum) print sum[key] "," key }' rows | sort -t, -k1,1nr >sums
	for job in 'best -k n -n 99 -f id,n' 'sums -k key --sum n -n all'; do
		read -ra words <<<"$job"
		for _ in {1..50}; do
			GFILTERS_SHORTCUTS=1 observe 0 gtopk "${words[@]:1}" --device=cpu --stats --threads=4 "$data"/?.csv.gz short.gz long.csv.gz
			tail -n +2 "$BATS_TEST_TMPDIR/stdout" | tr -d '\r' | cmp - "${words[0]}"
			(($(figure early_rows) == 0)) || break
		done
		(($(figure early_rows) > 0))
	done
}

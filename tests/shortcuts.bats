# Each fast path that learns from earlier rows is taken, and is then given rows that are unlike those.
# shellcheck disable=SC2154 # said is set by the checks
load helper
load oracle/expect

export GFILTERS_SHORTCUTS=1 MALLOC_PERTURB_=1

# gives FILE COMMAND...: the command prints that file's bytes on the CPU, and leaves its figures.
gives() {
	observe 0 "$2" --device=cpu --stats "${@:3}" && cmp "$1" "$BATS_TEST_TMPDIR/stdout"
}

@test "a row of JSON that no pattern can be learnt from leaves none behind" {
	many=$(printf '[],%.0s' {1..60})
	for odd in "{\"a\":[${many}[]],\"v\":1,\"s\":\"\\n\"}" "{\"a\":[${many}[]],\"v\":1,\"b\":[$many$many""[]]}" \
		"{\"a\":[${many}[]],\"v\":1,\"v\" :1}" "{\"a\":[${many}[]]$(printf ',"v":1%.0s' {1..70})}"; do
		printf '%s\n' '{"v":1}'{,,,,} "$odd" "$odd" '{"v":1}' >f
		gives <(echo '{"sum_v":8}') gtopk --sum v f
		(($(figure pattern_rows) == 3))
	done
}

@test "chunks that are grids alternate with chunks that are not" {
	seq 60000 | awk '{
		turn = int($1 / 3000) % 5
		printf "%d,%s,%d%s\n", $1, turn == 1 && $1 % 700 == 0 ? "\"a,\nb\"" : "c", $1 % 97, turn == 3 ? "\r" : ""
		print $1 % 97 "," $1 (turn == 3 ? "\r" : "") >"expected"
	}' >f.csv
	GFILTERS_CHUNK=2K gives expected gpartition --threads=2 -f 3,1 f.csv
	[[ $(figure simd) != avx512 ]] || (($(figure grid_rows) > 20000 && $(figure grid_rows) < 60000))
}

@test "partial totals hold when the keys change, grow many, share their first bytes, and come back" {
	seq 200000 | awk '{
		turn = int($1 / 25000) % 4
		key = turn == 0 ? $1 % 5 : turn == 1 ? "n" $1 : turn == 2 ? "the same sixteen bytes " $1 % 7 : $1 % 9
		print key "\t" $1
	}' >f.tsv
	awk -F '\t' '{ if (!count[$1]++) keys[++n] = $1; sum[$1] += $2 }
		END { for (i = 1; i <= n; i++) printf "%d\t%.0f\t%s\n", count[keys[i]], sum[keys[i]], keys[i] }' f.tsv |
		sort -s -k1,1nr >expected
	for threads in 1 3; do
		GFILTERS_CHUNK=8K gives expected gtopk --count --sum 2 -k 1 -n all --threads=$threads f.tsv
		(($(figure partial_rows) > 10000))
	done
}

@test "a guess at the cutoff of a large K is dropped if the later rows are worse than the first" {
	seq 400000 | awk '{ print $1 * 7919 % 400009 }' >mixed
	sort -nr mixed >falling
	head -n 70000 falling >expected
	export GFILTERS_CHUNK=16K
	gives expected gtopk -n 70000 mixed
	(($(figure guesses) == 1 && $(figure wrong_guesses) == 0))
	gives expected gtopk -n 70000 falling
	(($(figure guesses) == 1 && $(figure wrong_guesses) == 1))
}

@test "a guess that a join's keys are unique is dropped at a repeat in the last row" {
	seq 30000 | sed 's/$/\ta/' >f.tsv
	gives <(printf '7\ta\n') ghash-query -k 1 f.tsv <<<7
	(($(figure guesses) == 1 && $(figure wrong_guesses) == 0))
	printf '7\tb\n' >>f.tsv
	gives <(printf '7\ta\n7\tb\n') ghash-query -k 1 f.tsv <<<7
	(($(figure wrong_guesses) == 1))
}

@test "a repeat that the sample of a large first file lacks is still found" {
	seq 150000 | sed 's/$/\ta/' >unique.tsv
	for key in 1 2 3 75000; do
		cat unique.tsv - >f.tsv <<<"$key"$'\tb'
		gives <(printf '%s\ta\n%s\tb\n' "$key" "$key") ghash-query -k 1 f.tsv <<<"$key"
		(($(figure wrong_guesses) == 1))
	done
	echo ragged >>f.tsv
	run -1 ghash-query --diff -k 1 f.tsv unique.tsv
	[[ $output == *'f.tsv:150001: the key '*75000*' comes again'* ]]
}

@test "every unique key gets a slot, however few buckets the last region has" {
	for keys in 1 26213 26214 26221 26600 52430 200000; do
		seq "$keys" | sed 's/$/\ta/' >f.tsv
		gives f.tsv ghash-query -k 1 f.tsv <(seq 200100)
		(($(figure guesses) == 1 && $(figure wrong_guesses) == 0))
	done
}

@test "a guess that a compressed first file fits in memory is dropped" {
	seq 40000 | sed "s/$/\t$(printf 'a%.0s' {1..300})/" >f.tsv
	gzip -k f.tsv
	gives f.tsv ghash-query -k 1 --memory=8M f.tsv.gz <(seq 40000)
	(($(figure wrong_guesses) == 1))
}

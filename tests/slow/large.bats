# Sizes past 32 bits. These take minutes and 10 GB of disk, so only `make test-slow` runs them.
load ../helper

wide_rows() { seq -f $'%.0f\t'"$(printf %02000d 7)" "$@"; }

@test "a table over 4 GiB is built within --memory, and answers from its far end" {
	wide_rows 2200000 | ghash-build -k 1 --memory=512M --no-sync -o t.ght
	(($(wc -c <t.ght) > 1 << 32))
	ghash-query --verify t.ght
	seq 2199000 2201000 | ghash-query t.ght | cmp - <(wide_rows 2199000 2200000)
	ghash-query --dump t.ght | cmp - <(wide_rows 2200000)
}

# 2^32 lines of "1", and then its argument.
after_many_rows() {
	head -c $((2 << 32)) < <(yes 1)
	printf '%b' "$1"
}

@test "more than 2^32 rows through a pipe are counted" {
	[[ $(after_many_rows '2\n1\n' | gtopk --count) == $'4294967297\t1\n1\t2' ]]
}

@test "the earlier row wins a tie across row 2^32" {
	run -0 gtopk -n 2 --stats < <(echo 2 early && after_many_rows '2 late\n')
	[[ $output == $'2 early\n2 late\n'*' rows_in=4294967298 '* ]]
}

@test "a bad row past 2^32 is named by its line" {
	run -1 gtopk < <(after_many_rows 'x\n')
	[[ $output == 'gtopk: (stdin):4294967297: '* ]]
}

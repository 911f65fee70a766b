# .npy files as binary records, and what is particular to them as matrices.
load helper

# Writes a file from the arguments of npy(), in Python.
array() {
	PYTHONPATH=$BATS_TEST_DIRNAME python3 -Bc "from matrix_check import npy; from struct import pack; import sys
sys.stdout.buffer.write(npy($2))" >"$1"
}

@test "a one-dimensional array is one column, in any version, compressed or from a pipe" {
	for version in 1 2 3; do
		array a.npy "'>f4', (3,), pack('>3f', 1.5, 7, -2), version=$version"
		[[ $(gtopk -n 2 --to=tsv a.npy) == $'7\n1.5' ]]
		gzip <a.npy | gtopk -n 2 --to=tsv | cmp - <(printf '7\n1.5\n')
	done
}

@test "rows are the same in C and in Fortran order" {
	array c.npy "'<i2', (3, 2), pack('<6h', 1, -4, 2, 6, 3, 5)"
	array f.npy "'<i2', (3, 2), pack('<6h', 1, 2, 3, -4, 6, 5), fortran=True"
	for file in c.npy f.npy; do
		[[ $(GFILTERS_CHUNK=3 gtopk -k 2 --to=csv $file) == $'2,6\n3,5\n1,-4' ]]
	done
}

@test "a structured dtype names its columns, and its padding is none" {
	array a.npy "[('a,é', '<u2'), ('', '|V2'), ('tag', '|S3'), ('ok', '|b1'), ('at', '<M8[s]')], (2,),
		pack('<H2x3s?qH2x3s?q', 1, b'x', True, 60, 2, b'yz', False, -5)"
	[[ $(gtopk -a -k at --to=tsv a.npy) == $'a,é\ttag\tok\tat\n2\tyz\t0\t-5\n1\tx\t1\t60' ]]
}

@test "arrays build and query tables, and are partitioned by rows" {
	array table.npy "[('id', '<u4'), ('v', '<f8')], (2,), pack('<IdId', 7, 0.5, 9, 2)"
	array ids.npy "[('id', '<u4')], (3,), pack('<3I', 9, 8, 7)"
	ghash-build -k id -o t.ght table.npy
	[[ $(ghash-query --to=csv t.ght ids.npy) == $'id,v\n9,2\n7,0.5' ]]
	gpartition --rows=2 -o parts ids.npy
	tail -c 4 ids.npy | cmp - parts/part-00001.bin
}

@test "later inputs must have the same columns" {
	array a.npy "'|u1', (2,), bytes([1, 9])"
	array b.npy "'|u1', (1,), bytes([5])"
	array c.npy "'|i1', (1,), bytes([5])"
	echo 3 >text
	[[ $(gtopk --to=tsv a.npy /dev/null b.npy) == $'9\n5\n1' ]]
	for pair in 'a.npy c.npy' 'a.npy text' 'text a.npy'; do
		run -1 gtopk --to=tsv "${pair% *}" "${pair#* }"
		[[ $output == "gtopk: ${pair#* }:1: "* ]]
	done
}

@test "the data must be as long as the header says" {
	for order in False True; do
		array a.npy "'<u2', (3, 2), bytes(10), fortran=$order"
		run -1 gtopk --to=tsv a.npy
		[[ $output == 'gtopk: a.npy:3: the header declares 3 rows, but the data ends here'* ]]
		array a.npy "'<u2', (3, 2), bytes(13), fortran=$order"
		run -1 gtopk --to=tsv a.npy
		[[ $output == 'gtopk: a.npy:4: '*'more data follows'* ]]
		array a.npy "'<u2', (10**17, 2), bytes(8), fortran=$order"
		run -1 gtopk --to=tsv a.npy
		[[ $output == 'gtopk: a.npy:3: '* ]]
		run -1 gpartition --matrix=COLUMN_WISE -o parts a.npy
		[[ $output == 'gpartition: a.npy:5: '*'ends after 4'* && ! -e parts ]]
	done
}

@test "an array that cannot be records says why" {
	while IFS=/ read -r arguments reason; do
		array a.npy "$arguments, bytes(8)"
		run -1 gtopk --to=tsv a.npy
		[[ $output == 'gtopk: a.npy:1: '*"$reason"* ]]
	done <<-'END'
		'|O', (1,)/pickled
		'<f2', (4,)/'<f2'
		'<c8', (1,)/'<c8'
		'<U2', (1,)/to bytes
		'|u1', (2, 2, 2)/3 dimensions
		'<f8', ()/0 dimensions
		'|u1', (1, 10**9)/1000000000 columns
		[('p', '<f4', (2,))], (1,)/flatten
		'<f8', (-1,)/damaged
	END
}

@test "a header that is cut short is an error" {
	array a.npy "'<f8', (1,), bytes(8)"
	for size in 6 9 12 40; do
		run -1 gtopk --to=tsv <(head -c $size a.npy)
		[[ $output == *'ends within its NumPy header'* ]]
	done
}

@test "an array is never read as text, or with its header as records" {
	array a.npy "'<u4', (2,), bytes(8)"
	run -2 gtopk --csv a.npy
	[[ $output == *'NumPy array'* ]]
	run -1 gtopk -b u8 --to=tsv a.npy
	[[ $output == *'leave out -b'* ]]
	run -2 gpartition --matrix=NONE -b u8 --shape=2x4 -o parts a.npy
}

@test "a matrix must be of numbers, but may have none" {
	array a.npy "[('id', '<u4')], (1,), bytes(4)"
	run -1 gpartition --matrix=NONE -o parts a.npy
	[[ $output == *'dtype is not a number'* ]]
	array a.npy "'<f8', (0, 3), b''"
	gpartition --matrix=BLOCK_WISE_M_N,2,2 -o parts a.npy
	gpartition --merge parts | grep -aF "'shape': (0, 3)"
}

@test "NaT is null in dates and durations, and the same bits are a number in an integer" {
	nat=-9223372036854775808
	array a.npy "'>m8[s]', (3,), pack('>3q', 5, $nat, -2)"
	[[ $(gtopk -a --to=tsv a.npy) == $'-2\n5\n'$nat ]]
	array b.npy "[('n', '<i8'), ('', '|V1'), ('at', '<M8[s]')], (2,), pack('<qxqqxq', $nat, $nat, 1, 60)"
	[[ $(gtopk -a -n 1 -k at --to=csv b.npy) == $'n,at\n1,60' ]]
	[[ $(gtopk -a -n 1 -k n --to=csv b.npy) == $'n,at\n'$nat,$nat ]]
	[[ $(gpartition --where='at<100' --to=csv b.npy) == $'n,at\n1,60' ]]
	[[ $(gtopk --sum=at --to=csv b.npy | tail -n 1) == *60 ]]
	ghash-build -k at -o t.ght b.npy
	[[ $(ghash-query --to=csv t.ght b.npy | wc -l) == 3 ]]
}

# Damaged and crafted tables, keys made to collide, and input past the limits.
load helper
load faults/helper

# Builds under a sanitizer or an emulator start slowly, so they get a sample of the places.
step() {
	if [[ ${GF_BIN:-$GF_BUILD/bin} == "$GF_BUILD/bin" ]]; then echo 1; else echo 41; fi
}

small_table() {
	printf '%s\t%s\n' ant 0 bee 1 cat 2 ant 3 dog 99 >rows
	ghash-build -k 1 -o t.ght "$@" rows
}

@test "a table cut to any length is refused" {
	small_table -m multivalue
	tables cut "$(step)" t.ght rows
}

@test "damage to any byte is refused, or changes no answer and is found by --verify" {
	small_table -m multivalue
	tables flip "$(step)" t.ght rows
}

@test "a table of many blocks is checked wherever it is used" {
	seq 3000 | awk '{ print $1 "\tvalue " $1 }' >all
	ghash-build -k 1 -o t.ght all
	sed -n '1~500p' all >rows
	tables flip 2039 t.ght rows
}

@test "a crafted table with valid checksums causes no crash, loop or huge allocation" {
	for mode in --duplicates=first --mode=compacting --mode=multivalue; do
		small_table $mode
		capped tables craft t.ght rows
	done
}

@test "keys made to collide get another seed, and are all found" {
	tables collide 50001
	head -c $((50000 * 16)) keys >present
	ghash-build -b b16 -k 1 -o t.ght present
	tables reseeded t.ght
	ghash-query -s -b b16 t.ght keys | cmp - present
	ghash-query --dump t.ght | cmp - present
	ghash-build -b b16 -k 1 --threads=3 <present | cmp - t.ght
	ghash-build -b b16 -k 1 --memory=256K present | cmp - t.ght
	bytes=$(gtopk -b b16 -k 1 --count -n all keys | wc -c)
	((bytes == 50001 * 24))
}

# Prints its argument and then x for ever, compressed.
endless_row() {
	head -c 10M /dev/zero | tr '\0' x | gzip -1 >member
	printf '%b' "$1" | gzip
	while cat member; do :; done 2>/dev/null
}

@test "an endless compressed row is refused under a memory cap" {
	run -1 capped gtopk < <(endless_row '1\n')
	[[ $output == 'gtopk: (stdin):2: '*--max-record* ]]
	run -1 capped ghash-build -k name -o t.ght < <(endless_row '')
	[[ $output == 'ghash-build: (stdin):1: '*--max-record* ]]
	run -1 capped gtopk --skip=2 < <(endless_row 'title\n')
	[[ $output == 'gtopk: (stdin):2: '*--max-record* ]]
	only member
}

@test "a row of more than ten million columns is refused" {
	head -c 10000000 /dev/zero | tr '\0' , | sed 's/^/a/' >wide.csv
	for key in 1 a; do
		run -1 capped gtopk -k $key:str wide.csv
		[[ $output == 'gtopk: wide.csv:1: the row has more than 10000000 columns'* ]]
	done
	head -c 10000000 wide.csv | gtopk --csv -k 1:str | cmp - <(head -c 10000000 wide.csv && echo)
}

@test "an endless quoted field or comment is refused" {
	run -1 capped gpartition --max-record=1M --hash 2 --csv -k 1 -o d < <(endless_row 'a,b\n1,"\n')
	[[ $output == 'gpartition: (stdin):2: '*--max-record* ]]
	run -1 capped gpartition --max-record=1M --matrix NONE -o d \
		< <(endless_row '%%MatrixMarket matrix array real general\n%')
	[[ $output == 'gpartition: (stdin):'*--max-record* ]]
	only member
}

@test "a matrix that declares a huge size is refused without making room for it" {
	banner='%%MatrixMarket matrix'
	run -1 capped gpartition --matrix ROW_WISE -o d <<<"$banner coordinate real general"$'\n999999999999 9 1\n1 1 1'
	[[ $output == 'gpartition: (stdin):2: '*--max-parts* ]]
	run -1 capped gpartition --matrix NONE -o d <<<"$banner coordinate real general"$'\n9 9 999999999999\n1 1 1'
	[[ $output == 'gpartition: (stdin):'* && $output != *memory* ]]
	run -1 capped gpartition --matrix NONE -o d <<<"$banner array real symmetric"$'\n999999 999999\n1'
	[[ $output == 'gpartition: (stdin):'* && $output != *memory* ]]
	[[ -z $(ls -A) ]]
}

@test "so is a NumPy file that declares a huge array or header" {
	for order in True False; do
		printf '\x93NUMPY\1\0\x76\0%-117s\n12345678' \
			"{'descr': '<f8', 'fortran_order': $order, 'shape': (99999999999, 9), }" >a.npy
		for command in 'gtopk -k 1' 'gpartition --matrix NONE -o d'; do
			run -1 capped sh -c "$command a.npy"
			[[ $output == *': a.npy:'* && $output != *memory* ]]
		done
	done
	run -1 capped gtopk < <(printf '\x93NUMPY\2\0\xff\xff\xff\xff' && yes)
	[[ $output == 'gtopk: (stdin)'*header* ]]
	only a.npy
}

@test "options that ask for billions of parts or columns are refused at once" {
	printf '1\t2\n' >f
	run ! capped gpartition --hash 2000000000 -o d f
	[[ $output == *--max-parts* ]]
	for command in 'gtopk -k' 'gtopk --ragged -g' 'ghash-build -k 1 -f' 'ghash-build --ragged -k 1 -f'; do
		run ! capped sh -c "$command 1-999999999 f"
		((status <= 2))
		[[ $output == *column* ]]
	done
	only f
}

# gpartition's row modes: which part a row gets.
load helper
load models/checks

# Expects the rows of the input, in order, to get these parts.
tags() {
	ends 0 '' gpartition --tag --to=tsv "${@:2}"
	diff <(echo "$1") <(awk -F '\t' '{ print $NF }' "$BATS_TEST_TMPDIR/stdout" | tr -d '\r' | paste -sd ' ')
}

@test "--hash puts each row in one part, with its key's other rows and in input order" {
	seq 2000 | awk '{ print $1 "\tuser" $1 % 61 }' >rows
	prints '' gpartition --hash=4 -k 2 -o parts rows
	[[ $(listing parts) == '.manifest.tsv part-00000.tsv part-00001.tsv part-00002.tsv part-00003.tsv' ]]
	sort -mn parts/*.tsv | cmp - rows
	[[ $(for part in parts/*.tsv; do cut -f2 "$part" | sort -u; done | wc -l) == 61 ]]
}

@test "equal keys get the same part in any dialect, quoting or integer width" {
	local parts
	parts=$(printf '7\n200\n0\n' | gpartition --hash=1000 --tag | cut -f2 | paste -sd ' ')
	given 'x;"7"\r\ny;200\r\nz;"0"\r\n' && tags "$parts" --hash=1000 -t ';' -k 2
	given ' 7 a\n200\n0  b c\n' && tags "$parts" --hash=1000 -w -k 1
	given '7\x00\x002000\x00\x00' && tags "$parts" --hash=1000 -b b3 -k 1
	parts=$(printf '7\n200\n0\n' | gpartition --hash=1000 -k 1:i32 --tag | cut -f2 | paste -sd ' ')
	given '007\n2e2\n-0.0\n' && tags "$parts" --hash=1000 -k 1:num
	given '\x07\xc8\x00' && tags "$parts" --hash=1000 -b u8 -k 1
	given '\x00\x07\x00\xc8\x00\x00' && tags "$parts" --hash=1000 -b i16be -k 1
}

@test "--seed splits one part evenly again" {
	seq 16000 | gpartition --hash=4 --select=1 | gpartition --hash=4 --seed=1 -o parts
	awk 'NR > 1 && ($2 < 850 || $2 > 1150) { exit 1 } END { exit NR != 5 }' parts/.manifest.tsv
}

@test "other systems' hashes give their published values" {
	# From the examples of Spark SQL's hash(), Kafka's UtilsTest.testMurmur2, and appendix B of Iceberg's
	# specification. With this many parts, a part shows nearly all of its hash.
	local parts=2147483647
	given 'Spark\t123\t2\n'
	tags $((-1321691492 + parts)) --hash=$parts --hash-function=spark -k 1,2:i32,3:i32
	given 'foobar\n21\n'
	tags "$((-790332482 & parts)) $((-973932308 & parts))" --hash=$parts --hash-function=kafka
	given 'iceberg\n'
	tags 1210000089 --hash=$parts --hash-function=iceberg
	given '34\n'
	for type in i32 i64; do tags 2017239379 --hash=$parts --hash-function=iceberg -k 1:$type; done
	given '\x22\x00\x00\x00'
	tags 2017239379 --hash=$parts --hash-function=iceberg -b i32 -k 1
}

@test "a null key leaves Spark's hash at its seed, and is a bad row for Kafka and Iceberg" {
	given 'NA\n'
	tags 42 --hash=100 --hash-function=spark -k 1:i64
	given 'x\n\n'
	for system in kafka iceberg; do
		refused 1 '(stdin):2: the key is null*' gpartition --hash=2 --hash-function=$system --null= -o parts
		ends 0 'skipped 1 bad row' gpartition --hash=1 --hash-function=$system --null= --bad-rows=skip --tag
		printed 'x\t0\n'
	done
}

@test "other systems' hashes take only the keys that those systems have" {
	given '1\t2\n'
	refused 2 '--hash-function: *one column' gpartition --hash=2 --hash-function=kafka -k 1,2 -o parts
	for key in 1:num 1:icase 1:time; do
		refused 2 '--hash-function: *str, i32 and i64*' gpartition --hash=2 --hash-function=spark -k $key -o parts
	done
	refused 2 '--hash-function: *native*' gpartition --hash=2 --hash-function=md5 -o parts
	refused 2 '--seed applies only to the native*' gpartition --hash=2 --hash-function=spark --seed=1 -o parts
}

@test "--range is closed below and exact, and nulls join the last part" {
	given '-2\n-1.5\n19.99999999999999999999\n2e1\nnull\n\ninf\n-inf\n'
	tags '0 1 1 2 2 2 2 0' --range=-1.5,20 -k 1
}

@test "--range takes the first column, or a plain line's first word" {
	given '  12 ./a b\n3 ./c\n'
	tags '1 0' --range=10
	given 'n,m\n3,99\n'
	tags 'part 0' --range=10 -H
}

@test "bounds are read by the key's type, with a decimal point" {
	given 'A\nm\nZoo\na,b\n' && tags '0 2 2 1' --range='a\,b,M' --tsv -k 1:icase
	given '1023K\n1.0M\n' && tags '0 1' --range=1M -k 1:size
	given '2024-06-01T00:30+01\n2024-06-01\n' && tags '0 1' --range=2024-06-01 -k 1:time
	given '1,4\n1,5\n' && tags '0 1' --range=1.5 --tsv -k 1 --decimal-comma
	given '\x80\xff\x7f' && tags '1 2 2' --range=-200,-1,200 -b i8
}

@test "bounds must ascend, and be values of one key column" {
	refused 2 "--range: '5.0' is not above*" gpartition --range=5,5.0 -o parts
	refused 2 "--range: 'm' is not a value*:str*" gpartition --range=m -o parts
	refused 2 "--range: '' is not a value*" gpartition --range=1, -o parts
	refused 2 "--range: '1.5' *whole numbers" gpartition --range=1.5 -b u8 -o parts
	refused 2 '--range and --quantiles take one key column' gpartition --range=1 -k 1,2 -o parts
}

@test "quantile bound i is the sorted key at floor(i * n / N), nulls left out" {
	given '70\n10\nNA\n40\n20\n60\n30\n50\n'
	tags '2 0 2 1 0 2 1 2' --quantiles=3
	given '1\n1\n1\n2\n'
	tags '2 2 2 3' --quantiles=4
	given 'NA\n'
	tags 2 --quantiles=3
}

@test "--quantiles reads pipes and files alike, counts them once, and leaves no spool" {
	mkdir spool
	seq 1 2 999 | gzip >odd.gz
	seq 2 2 1000 | TMPDIR=spool gpartition --quantiles=4 --rejects=bad --stats -o parts odd.gz - <(echo x) 2>said
	for part in 0 1 2 3; do sort -n parts/part-0000$part.txt | cmp - <(seq $((part * 250 + 1)) $((part * 250 + 250))); done
	grep -q ' rows_in=1001 rows_out=1000 ' said
	holds bad 'x\n'
	[[ -z $(listing spool) ]]
}

@test "--rows counts rows, not lines or the header" {
	given 'k,v\n1,"x\ny"\n\n2,z\n3,w'
	prints '' gpartition -H --rows=2 -o parts
	holds parts/part-00000.csv 'k,v\n1,"x\ny"\n2,z\n'
	holds parts/part-00001.csv 'k,v\n3,w\n'
	holds <(cut -f 1-3 parts/.manifest.tsv) 'path\trows\tbytes\npart-00000.csv\t2\t16\npart-00001.csv\t1\t8\n'
}

@test "--size counts the header, and gives a part at least one row" {
	given 'head\r\n123\n456\n7\nlonger than any part\n8\n'
	prints '' gpartition -H --size=14 -o parts
	[[ $(cut -f2,3 parts/.manifest.tsv | paste -sd ' ') == $'rows\tbytes 2\t14 1\t8 1\t27 1\t8' ]]
}

@test "--size gives the same parts to --tag and --select as to a directory" {
	given 'head\n123\n456\n789\n'
	prints 'head\tpart\n123\t0\n456\t0\n789\t1\n' gpartition -H --size=13 --tag
	prints 'head\n789\n' gpartition -H --size=13 --select=1
}

@test "--size counts bytes as written, before compression" {
	seq 1000 1999 | gpartition --size=1K --gzip -o parts
	bytes=$(gzip -dc parts/part-00000.txt.gz | wc -c)
	((bytes == 1020))
	given '"1",2\n"3",4\n5,6\n'
	tags '0 0 1' --csv --size=8
}

@test "--round-robin deals rows from part 0, across inputs" {
	printf 'h\na\nb\n' >rows
	tags 'part 0 1 2 0' -H --round-robin=3 rows rows
}

@test "--select prints the rows of these parts in input order" {
	given 'n\n0\n1\n2\n3\n4\n5\n6\n'
	prints 'n\n0\n2\n3\n5\n' gpartition -H --round-robin=5 --select=2-3,0
	prints '' gpartition -H --rows=2 --select=3-9 --select=1 -o some.gz
	holds <(gzip -dc some.gz) 'n\n2\n3\n6\n'
	refused 2 '--select: the parts are numbered from 0 to 4' gpartition --hash=5 --select=5 -o out
	for list in '' '1,' 3-1 a -1 1-; do refused 2 '--select*' gpartition --hash=5 --select="$list" -o out; done
}

@test "--tag appends the part in the row's dialect, and a u32 in binary" {
	given 'part,v\r\n"a",1\r\n'
	prints 'part,v,part_2\r\n"a",1,0\r\n' gpartition -H --rows=1 --tag
	given 'a  b\nc\n'
	prints 'a  b 0\nc 1\n' gpartition -w --rows=1 --tag
	given 'yxy'
	prints 'y\x00\x00\x00\x00x\x01\x00\x00\x00y\x00\x00\x00\x00' gpartition -b b1 -k 1 --by-value --tag
}

@test "a mode is needed, and options that conflict or do not apply are status 2" {
	refused 2 'no mode is given*' gpartition -o parts
	refused 2 '--hash needs a directory*' gpartition --hash=2
	for options in '--hash=2 --rows=2' --hash=0 --rows=x --size=0 --quantiles=-1 '--rows=2 -k 1' \
		'--by-value --seed=1' '--hash=2 --hive' '--by-value --hive' '--by-value --select=0' '--hash=2 --tag --select=0' \
		'--hash=2 --tag --gzip' '--hash=2 --tag --force' '--hash=2 --jobs=2' '--hash=2 --filter=cat' '--hash=2 --cells'; do
		# shellcheck disable=SC2086
		refused 2 '--*' gpartition $options -o parts
	done
}

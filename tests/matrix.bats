# gpartition --matrix and --merge on small, known matrices, and on bad ones.
load helper

# Writes m.mtx: the rest of a banner, then lines.
market() {
	printf '%s\n' "%%MatrixMarket matrix $1" "${@:2}" >m.mtx
}

# Expects this status and a message that matches, and that nothing is left behind.
refused() {
	local before
	before=$(ls -A)
	run "-$1" gpartition -o parts "${@:3}"
	# shellcheck disable=SC2053
	[[ $output == "gpartition: "$2 ]]
	[[ $(ls -A) == "$before" ]]
}

grid() {
	awk -v rows="$1" -v columns="$2" 'BEGIN {
		for (i = 1; i <= rows; i++) for (j = 1; j <= columns; j++) printf "%d.%d%s", i, j, j < columns ? "," : "\n" }'
}

@test "blocks are named by row and column, and the last ones are short" {
	grid 3 5 >m.csv
	gpartition --matrix=Block-Wise-m-n,2,3 -o parts m.csv
	[[ $(echo parts/*.csv) == 'parts/1_1.csv parts/1_2.csv parts/2_1.csv parts/2_2.csv' ]]
	[[ $(<parts/1_2.csv) == $'1.4,1.5\n2.4,2.5' ]]
	[[ $(tail -n 1 parts/.manifest.tsv) == $'2_2.csv\t1\t8\t3\t4\t1\t2' ]]
	gpartition --merge parts -o back.csv.gz
	gzip -dc back.csv.gz | cmp - m.csv
}

@test "a block has 1000 rows or columns unless --block-size is given" {
	grid 2 2100 >wide.csv
	gpartition --matrix=COLUMN_BLOCK_WISE -o wide wide.csv
	cut -d, -f1001-2000 wide.csv | cmp - wide/2.csv
	seq 2001 | gpartition --matrix=ROW_BLOCK_WISE -o tall
	[[ $(<tall/3.tsv) == 2001 ]]
}

@test "an unknown format is bad usage, or NONE with a warning under --lenient" {
	grid 2 2 >m.csv
	refused 2 "--matrix: 'DIAGONAL' is no format*" --matrix=DIAGONAL m.csv
	run -0 gpartition --matrix=DIAGONAL --lenient -o parts m.csv
	[[ $output == *DIAGONAL*NONE* ]]
	cmp parts/1.csv m.csv
}

@test "sizes and options that do not fit are bad usage" {
	grid 2 2 >m.csv
	market 'coordinate real general' '1 1 0'
	for format in ROW_BLOCK_WISE_N ROW_BLOCK_WISE_N,0 ROW_WISE,2 BLOCK_WISE_M_N,2 BLOCK_WISE_M_N,2,x; do
		refused 2 "--matrix: cannot use '$format'*" --matrix=$format --lenient m.csv
	done
	refused 2 '--block-size applies only*' --matrix=ROW_WISE --block-size=2 m.csv
	refused 2 '--shape does not apply to dense text' --matrix=NONE --shape=2x2 m.csv
	refused 2 '--shape: cannot use*' --matrix=NONE --cells --shape=2 m.csv
	refused 2 '*add --shape=ROWSxCOLUMNS' --matrix=NONE --cells m.csv
	refused 2 '*need --shape*' --matrix=NONE -b u8 m.csv
	refused 2 '*one type*' --matrix=NONE -b u8,u8 --shape=2x4 m.csv
	refused 2 '-H does not apply to a Matrix Market file' --matrix=NONE -H m.mtx
	refused 2 'a second input does not apply*' --matrix=NONE m.mtx m.mtx
	refused 2 '--ragged does not apply*' --matrix=NONE --ragged m.csv
}

@test "dense text keeps bare delimiters, and drops empty lines and a byte-order mark" {
	printf '\357\273\277a,b\r\n\r\n,\r\n1,2' >m.csv
	gpartition --matrix=COLUMN_WISE -H -o parts m.csv
	printf 'b\r\n\r\n2\r\n' | cmp - parts/2.csv
	gpartition --merge parts | cmp - <(printf 'a,b\r\n,\r\n1,2\r\n')
}

@test "several dense inputs stack, under one header" {
	printf 'a,b\n1,2\n' >1.csv
	printf 'a,b\n3,4\n' >2.csv
	gpartition --matrix=COLUMN_WISE -H -o parts 1.csv 2.csv
	[[ $(<parts/2.csv) == $'b\n2\n4' ]]
}

@test "blank-separated values get single spaces" {
	printf '  1   2\t3 \n\n-4 5  6\n' | gpartition --matrix=COLUMN_BLOCK_WISE_N,2 -w -o parts
	[[ $(<parts/1.txt) == $'1 2\n-4 5' ]]
	[[ $(gpartition --merge parts) == $'1 2 3\n-4 5 6' ]]
}

@test "--merge remembers CR line ends and quotes that are plain text" {
	printf '"1,2\r3,"4\r' >m.csv
	gpartition --matrix=COLUMN_WISE --no-quotes -o parts m.csv
	gpartition --merge parts | cmp - m.csv
}

@test "a dense row of another width is named by its physical line" {
	{ printf '"a\nb",2,3\n' && grid 500 3 && echo 1,2 && echo 1,2,3,4; } >m.csv
	for format in ROW_BLOCK_WISE COLUMN_WISE; do
		GFILTERS_CHUNK=100 refused 1 'm.csv:503: the row has 2 fields, but the first has 3*' --matrix=$format m.csv
	done
	printf '1,2\n3,4,5\n' >m.csv
	refused 1 'm.csv:2: the row has 3 fields*' --matrix=COLUMN_WISE m.csv
	printf '1,2\n3,"4\n' >m.csv
	refused 1 'm.csv:2: a quote opens*' --matrix=COLUMN_WISE m.csv
}

@test "empty input is one empty part" {
	gpartition --matrix=ROW_WISE --csv -o parts </dev/null
	[[ -f parts/1.csv && ! -s parts/1.csv ]]
	run -0 gpartition --merge parts
	[[ -z $output ]]
}

@test "a mirror follows its entry, with its digits kept" {
	market 'coordinate Complex Hermitian' '2 2 2' '2 1 1.50 -2e0' '1 1 3 0'
	gpartition --matrix=NONE -o parts m.mtx
	[[ $(<parts/1.mtx) == $'%%MatrixMarket matrix coordinate complex general\n2 2 3\n2 1 1.50 -2e0\n1 2 1.50 2e0\n1 1 3 0' ]]
}

@test "a skew array gains its diagonal and its upper triangle" {
	market 'array double skew-symmetric' '3 3' 1.0 -2 +3
	gpartition --matrix=COLUMN_WISE -o parts m.mtx
	[[ $(<parts/3.mtx) == $'%%MatrixMarket matrix array real general\n3 1\n2\n-3\n0' ]]
}

@test "the empty matrix of SystemDS gets the standard form" {
	market 'coordinate real general' '2 2 0' '0 0 0'
	gpartition --matrix=ROW_WISE -o parts m.mtx
	[[ $(tail -n +2 parts/2.mtx) == '1 2 0' ]]
}

@test "Matrix Market text may be UTF-16, or end its lines in CR" {
	market 'coordinate real general' '%' '2 2 1' '2 2 5'
	python3 -c 'print(end=open("m.mtx").read(), file=open("wide", "w", encoding="utf-16"), flush=True)'
	gpartition --matrix=NONE --encoding=UTF-16 -o a wide
	tr '\n' '\r' <m.mtx | gpartition --matrix=NONE -o b
	sed 2d m.mtx | cmp - a/1.mtx
	cmp a/1.mtx b/1.mtx
}

@test "parts too large to buffer still get their size line first" {
	awk 'BEGIN { print "%%MatrixMarket matrix coordinate integer general\n2 60000 60000"
		for (j = 1; j <= 60000; j++) print j % 2 + 1, j, j * 7919 }' >m.mtx
	awk 'NR == 1; NR == 2 { print 1, 60000, 30000 } NR > 2 && $1 == 2 { print 1, $2, $3 }' m.mtx >expected
	gpartition --matrix=ROW_WISE -o plain m.mtx
	gpartition --matrix=ROW_WISE --gzip -o packed m.mtx
	cmp plain/2.mtx expected
	gzip -dc packed/2.mtx.gz | cmp - expected
	cmp <(cut -f 2-7 plain/.manifest.tsv) <(cut -f 2-7 packed/.manifest.tsv)
}

@test "a wrong size line is refused" {
	market 'coordinate real general' '% note' '2 2 3' '1 1 1' '2 2 2'
	refused 1 'm.mtx:3: the size line declares 3 entries, but the file ends after 2*' --matrix=ROW_WISE m.mtx
	market 'coordinate real symmetric' '2 2 1' '2 1 1' '' '2 2 2' 'junk'
	refused 1 'm.mtx:5: the size line declares 1 entries, but here is one more*' --matrix=ROW_WISE m.mtx
	market 'array real general' '1 2' 1 2 3
	refused 1 'm.mtx:5: *one more*' --matrix=NONE m.mtx
	market 'array real symmetric' '2 2' 1 2
	refused 1 'm.mtx:2: *ends after 2*' --matrix=NONE m.mtx
	market 'coordinate real general' '2 2'
	refused 1 "m.mtx:2: '2 2' is no size line*" --matrix=NONE m.mtx
	market 'coordinate real symmetric' '2 3 0'
	refused 1 'm.mtx:2: *must be square*' --matrix=NONE m.mtx
	market 'coordinate real general'
	refused 1 'm.mtx:2: *ends before its size line*' --matrix=NONE m.mtx
}

@test "a bad banner or entry is refused" {
	market 'coordinate quaternion general' '1 1 0'
	refused 1 "m.mtx:1: the banner has 'quaternion'*" --matrix=NONE m.mtx
	market 'array pattern general' '1 1'
	refused 1 'm.mtx:1: a pattern has no values*' --matrix=NONE m.mtx
	market 'array real general' '1 2' '1 2'
	refused 1 "m.mtx:3: '1 2' is not one value*" --matrix=NONE m.mtx
	for entry in '3 1 1' '1 3 1' '0 1 1' '0 0 0'; do
		market 'coordinate real general' '2 2 2' '1 1 1' "$entry"
		refused 1 'm.mtx:4: row *is outside the 2 by 2 matrix*' --matrix=ROW_WISE m.mtx
	done
	for entry in '1 1' '1 1 1 1' '1.0 1 1' '-1 1 1' '18446744073709551617 1 1'; do
		market 'coordinate real general' '2 2 1' "$entry"
		refused 1 "m.mtx:3: '$entry' is no entry*" --matrix=ROW_WISE m.mtx
	done
}

@test "a declared size costs nothing until the data is there" {
	market 'array real symmetric' '3000000000 3000000000' 1
	refused 1 'm.mtx:2: *ends after 1*' --matrix=NONE m.mtx
	market 'array real general' '99999999999999 99999999999999' 1
	refused 1 'm.mtx:2: *more values than a file can hold*' --matrix=NONE m.mtx
	market 'coordinate real general' '900000000000000000 5 1' '899999999999999999 5 1'
	refused 1 'm.mtx:2: *more than 100000 parts*' --matrix=ROW_WISE m.mtx
	gpartition --matrix=ROW_BLOCK_WISE_N,450000000000000000 -o parts m.mtx
	[[ $(tail -n 1 parts/2.mtx) == '449999999999999999 5 1' ]]
}

@test "--max-parts names the row that passes it" {
	grid 5 2 >m.csv
	refused 1 'm.csv:3: *more than 5 parts*' --matrix=BLOCK_WISE_M_N,1,1 --max-parts=5 m.csv
	refused 1 'm.csv:1: *more than 1 parts*' --matrix=COLUMN_WISE --max-parts=1 m.csv
	gpartition --matrix=ROW_WISE --max-parts=5 -o parts m.csv
}

@test "cells take their shape from the .mtd file that SystemDS writes" {
	printf '3 1 8.0\n1 2 0\n' | gzip >m.gz
	printf '{\n "author": {"rows": 9},\n "rows": 3,\n "cols": 2,\n "nnz": 1,\n "format": "text"\n}\n' >m.mtd
	gpartition --matrix=ROW_WISE --cells -o parts m.gz
	[[ $(cat parts/[123].ijv) == $'1 2 0\n0 0 0\n1 1 8.0' ]]
	rm -r parts
	echo '{"rows": 3, "cols": 2, "nnz": 3}' >m.mtd
	refused 1 'm.gz:3: the input ends after 2 cells, but m.mtd declares 3*' --matrix=NONE --cells m.gz
	echo '{"rows": 2, "cols": 2}' >m.mtd
	refused 1 'm.gz:1: row 3, column 1 is outside*m.mtd*' --matrix=NONE --cells m.gz
	echo '{"rows": 3' >m.mtd
	refused 1 'm.mtd:1: *JSON*' --matrix=NONE --cells m.gz
}

@test "raw values must fill their shape exactly" {
	printf uvwxyz >m.bin
	refused 1 'm.bin:7: *ends after 6*' --matrix=ROW_WISE -b u8 --shape=2x4 m.bin
	refused 1 '(stdin):7: *ends after 6*' --matrix=ROW_WISE -b u8 --shape=2x4 < <(cat m.bin)
	refused 1 'm.bin:5: *more data follows*' --matrix=ROW_WISE -b u8 --shape=2x2 m.bin
	refused 1 'm.bin:1: *more than a file can hold' --matrix=NONE -b f64 --shape=4000000000x4000000000 m.bin
	gpartition --matrix=COLUMN_WISE -b u8 --shape=3x2 -o parts m.bin
	[[ $(<parts/2.bin) == vxz ]]
}

@test "a row may be longer than a chunk" {
	seq -w 1000000 1299999 >m.bin
	gpartition --matrix=COLUMN_BLOCK_WISE_N,500000 -b u8 --shape=2x1200000 -o parts m.bin
	cmp parts/3.bin <(head -c 1200000 m.bin | tail -c 200000 && tail -c 200000 m.bin)
	gpartition --merge parts | cmp - m.bin
}

@test "many parts are split and merged under a low limit on open files" {
	grid 40 600 >m.csv
	for packing in --no-sync --gzip; do
		(
			ulimit -n 40
			gpartition --matrix=BLOCK_WISE_M_N,30,1 --force --threads=16 "$packing" -o parts m.csv
			gpartition --merge parts | cmp - m.csv
		)
	done
}

@test "--merge refuses parts that have changed" {
	grid 2 2 >m.csv
	for change in 'echo 9 >>parts/2.csv' 'echo 9 >parts/2.csv' 'sed -i 1s/$/,9/ parts/2.csv' 'truncate -s -1 parts/2.csv' \
		'rm parts/2.csv' 'sed -i 2d parts/.manifest.tsv' 'sed -i s,^2,../2, parts/.manifest.tsv'; do
		rm -rf parts
		gpartition --matrix=COLUMN_WISE -o parts m.csv
		eval "$change"
		run -1 gpartition --merge parts -o back.csv
		[[ $output == 'gpartition: parts/'@(2.csv|.manifest.tsv):* && ! -e back.csv ]]
	done
}

@test "--merge refuses the parts of a row mode" {
	seq 3 | gpartition --rows=2 -o parts
	run -1 gpartition --merge parts
	[[ $output == *"not a matrix's"* ]]
}

@test "--stats counts the entries read and those written" {
	market 'coordinate pattern symmetric' '3 3 2' '2 1' '3 3'
	run -0 gpartition --matrix=ROW_WISE --stats -o parts m.mtx
	[[ $output == *" rows_in=2 rows_out=3 bytes_in=$(wc -c <m.mtx) "* ]]
}

# Joins and diffs whose first file exceeds --memory. The models of join_rules.bats and diff.bats spill too.
load helper
load models/checks

# Runs ghash-query without a limit and with too little memory, and expects this status and one result of both.
alike() {
	local free=0 tight=0
	GFILTERS_CHUNK=8K ghash-query "${@:2}" >free 2>free.err || free=$?
	GFILTERS_CHUNK=8K ghash-query --memory=64K --stats "${@:2}" >tight 2>tight.err || tight=$?
	[[ $free == "$1" && $tight == "$1" ]]
	sed /^device=/d tight.err | cmp - free.err
	((free)) || { grep -q ' spilled=[1-9]' tight.err && cmp free tight; }
}

numbered() {
	echo id,v && seq "$1" | sed 's/.*/&,value &/'
}

@test "the rows of one key may exceed memory, in every join that prints them" {
	awk 'BEGIN { print "id,v"; for (i = 0; i < 24000; i++) print (i % 4 ? i % 4 == 1 ? "" : "hot" : i) "," i }' >t.csv
	printf 'id,w\n8,a\nhot,b\n,c\nnone,d\nhot,e\n' >q.csv
	alike 0 -l -k id t.csv q.csv
	awk -F , 'NR == FNR { v[$1] = v[$1] " " $2; next }
		{ n = split($1 ~ /^(id|8|hot)$/ ? v[$1] : "", list, " "); for (i = 1; i <= n + !n; i++) print $0 "," list[i] }' t.csv q.csv |
		cmp - tight
	alike 0 --join=full -k id t.csv q.csv
	alike 0 --join-empty --columns v,w -k id t.csv q.csv
}

@test "the first 1000 rows are the input's, not a partition's" {
	numbered 9000 >t.csv
	{ echo id && seq 999 && echo 08999; } >q.csv
	alike 1 -k id t.csv q.csv
	grep -q '^ghash-query: q.csv:1001: .*:num' tight.err
	{ echo id && seq 1000 && echo 08999; } >q.csv
	alike 0 -v -k id t.csv q.csv
	holds tight 'id\n08999\n'
	{ echo id,v && echo 10.0.0.0/8,x && sed 1d t.csv; } >nets.csv
	printf 'id\n5\n10.1.1.1\n' >q.csv
	alike 1 -k id nets.csv q.csv
	grep -q '^ghash-query: q.csv:3: .*:net' tight.err
}

@test "the first failure is named, whichever partition or pass meets it" {
	numbered 9000 >t.csv
	{ numbered 2000 && seq -f '%g.0,x' 40 && echo short; } >q.csv
	alike 1 -k id t.csv q.csv
	grep -q 'q.csv:2002: ' tight.err
	alike 1 -k id:str t.csv q.csv
	grep -q 'q.csv:2042: ' tight.err
	for guard in --min-rows=9999 --max-bad=0; do
		alike 1 "$guard" --rejects=rejects -k id t.csv q.csv
		grep -q 'q.csv:2002: ' tight.err
		[[ ! -e rejects ]]
	done
	alike 1 --min-rows=9999 -k id t.csv t.csv
	alike 0 --rejects=rejects -k id:str t.csv q.csv
	holds rejects 'short\n'
}

@test "of the unmatched rows that cannot be printed the first is named, unless a row of the input fails" {
	numbered 9000 | sed '3001,$s/value \(.*\)/"a\tb \1"/' >t.csv
	printf 'id\tw\n1\tx\n' >q.tsv
	alike 1 --join=full -k id t.csv q.tsv
	grep -q "b 3000'" tight.err
	printf '8000\tx\n' >>q.tsv
	alike 1 --join=full -k id t.csv q.tsv
	grep -q "q.tsv:3: .*b 8000'" tight.err
	seq -f $'%g\tx' 4000 4100 >>q.tsv
	alike 1 --columns v,w -k id t.csv q.tsv
	grep -q "q.tsv:3: .*b 8000'" tight.err
}

@test "a repeat in the old file comes before any later failure of a diff" {
	{ numbered 9000 && seq -f '%g,again' 8000 8040; } >old.csv
	{ cat old.csv && echo short; } >bad.csv
	printf 'id,v\n1,a\n1,a\n' >repeats.csv
	printf 'id,other\n' >other.csv
	for files in 'old.csv repeats.csv' 'old.csv other.csv' 'old.csv missing.csv' 'bad.csv other.csv'; do
		# shellcheck disable=SC2086
		alike 1 --diff -k id $files
		grep -q "csv:9002: the key '8000' comes again" tight.err
	done
}

@test "a member of --columns is sought in every partition" {
	{ seq -f '{"id":%g,"g":{"a":1}}' 9000 && echo '{"id":0,"g":{"rare":1}}'; } >t.jsonl
	echo '{"id":5}' >q.jsonl
	alike 0 -k id -f g --columns id,g.rare t.jsonl q.jsonl
	holds tight '{"id":5,"g.rare":null}\n'
	alike 1 -k id -f g --columns id,g.none t.jsonl q.jsonl
	alike 0 -k id --to=csv t.jsonl q.jsonl --columns id,g.a
}

@test "several inputs, documents, binary records and compressed output keep their order" {
	numbered 9000 >t.csv
	printf 'id\r\n900\r\n"7"\r\n' >a.csv
	printf 'id\n8\n0\n900' | gzip >b.csv.gz
	alike 0 -l -k id t.csv a.csv b.csv.gz
	holds tight 'id,v\r\n900,value 900\r\n"7",value 7\r\n8,value 8\n0,\n900,value 900\n'
	echo '[{"id":9},{"id":3},{"id":8},{"id":1}]' >q.json
	alike 0 -s -k id t.csv q.json
	holds tight '{"id":9}\n{"id":3}\n{"id":8}\n{"id":1}\n'
	gpartition -H -f id --to=tsv --omit-header t.csv | python3 -c 'import sys
sys.stdout.buffer.write(b"".join(int(n).to_bytes(4, "little") * 2 for n in sys.stdin))' >t.bin
	alike 0 -b u32,u32 -k 1 --to=tsv t.bin t.bin
	seq 9000 | sed 's/.*/&\t&\t&/' | cmp - tight
	GFILTERS_CHUNK=8K ghash-query --memory=64K -s -k id -o out.gz t.csv t.csv
	gzip -d <out.gz | cmp - t.csv
}

@test "derived columns go through the partitions, as keys and as values" {
	numbered 9000 >t.csv
	awk 'BEGIN { print "n,text"; for (i = 0; i < 1500; i++) print i * 7 ",x" i }' >q.csv
	alike 0 -l --let 'id=n+1' --if 'n%2=0' --let 'half=n/2' -k id t.csv q.csv
	awk -F , 'NR > 1 && $1 % 2 == 0 { print $0 "," $1 + 1 "," $1 / 2 "," ($1 < 9000 ? "value " $1 + 1 : "") }' q.csv |
		cmp - <(sed 1d tight)
	alike 0 --join=full --let 'id=n+1' --let 'text=substr(text,2)' --columns v,text,id --to=jsonl -k id t.csv q.csv
	alike 0 -v --let 'id=n+1' --columns text -k id t.csv q.csv
	alike 0 -c --let 'n=n+1' -k n -K id t.csv q.csv
	alike 1 --let "id=if(n=9800,'5.0',n)" -k id t.csv q.csv
	grep -q 'q.csv:1402: .*:num' tight.err
}

@test "a named group goes through the partitions as a key" {
	needs pcre2
	numbered 9000 >t.csv
	seq -f 'user=%g ok' 8990 9010 >log
	alike 0 -s --match 'user=(?<id>\d+)' -k id t.csv log
	head -n 11 log | cmp - tight
}

@test "the elements of one row keep their order, and a directory may be the first file" {
	mkdir -p d/y=1 d/y=2
	numbered 5000 >d/y=1/a.csv
	numbered 9000 | sed 2,5001d >d/y=2/a.csv
	echo '{"id":[8000,7,0,5001,12]}' >q.jsonl
	alike 0 --unnest id -k id --columns id,y --to=csv d q.jsonl
	holds tight 'id,y\n8000,2\n7,1\n5001,2\n12,1\n'
}

@test "the keys that a diff adds may exceed memory, and the first repeat among them is named" {
	numbered 3 >old.csv
	numbered 30000 >new.csv
	alike 0 --diff -k id old.csv new.csv
	sed '1s/$/,change/; 2,4d; 5,$s/$/,added/' new.csv | cmp - tight
	printf '%s,x\n' 15000 9 29999 >>new.csv
	alike 1 --diff -k id old.csv new.csv
	grep -q "new.csv:30002: the key '15000' comes again" tight.err
	{ echo '[{"id":0}' && seq -f $',{\n"id":%g}' 30000 && echo ',{"id":9}]'; } >new.json
	alike 1 --diff -k id -f id old.csv new.json
	grep -q "new.json:60002: the key '9' comes again" tight.err
}

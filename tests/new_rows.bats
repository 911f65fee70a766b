# ghash-build --print.
load helper
load models/checks

feed() {
	seq 60000 | awk '{ print "k" $1 * 7919 % 20011 * ($1 % 5 > 0) "\t" $1 }' >feed.tsv
	awk '!seen[$1]++' feed.tsv >new
	awk 'seen[$1]++' feed.tsv >repeats
}

remember() {
	ghash-build --print=new --extend=seen.ght --create -o seen.ght "$@"
}

@test "new rows and repeats are printed as they came, under the header" {
	given 'id,v\r\n1,"a"\r\n2,b\n"1",c\r\n2,b'
	prints 'id,v\r\n1,"a"\r\n2,b\n' ghash-build --print=new -k id
	prints 'id,v\r\n"1",c\r\n2,b\r\n' ghash-build --print=repeats -k id
	prints 'v\r\nc\r\nb\r\n' ghash-build --print=repeats -k id --columns=v
	prints 'id\tv\r\n1\ta\r\n2\tb\n' ghash-build --print=new -k id --to=tsv
	[[ $(listing) == '' ]]
}

@test "keys have types, and rows that are left out are neither new nor repeats" {
	given '1\ta\n1.0\tb\n\tc\nNA\td\n2\te\n'
	prints '1\ta\n\tc\n2\te\n' ghash-build --print=new -k 1:num
	prints '1.0\tb\n' ghash-build --print=repeats -k 1:num --skip-empty
	prints '1.0\tb\n2\te\n' ghash-build --print=new -k 1:num --where 2=b,e
	given '\1\2\1\3\2\2'
	prints '\1\2\2\2' ghash-build --print=new -b u8,u8 -k 1
}

@test "the rows are awk's on any number of threads, from a pipe and past --memory" {
	feed
	for rows in new repeats; do
		for tuning in --threads=1 --threads=5 --memory=64K --memory=400K; do
			GFILTERS_CHUNK=8K ghash-build --print=$rows -k 1 $tuning --stats feed.tsv 2>stats | cmp - $rows
			[[ $(<stats) == *" rows_out=$(wc -l <$rows) "* ]]
			GFILTERS_CHUNK=8K ghash-build --print=$rows -k 1 $tuning < <(cat feed.tsv) | cmp - $rows
		done
	done
}

@test "the table is the one that a plain build writes, in every mode" {
	feed
	for mode in '' --duplicates=last '-m compacting' '-m multivalue' --keys-only; do
		# shellcheck disable=SC2046,SC2086
		ghash-build -k 1 $([[ $mode == -m* ]] || echo --duplicates=first) $mode -o plain.ght feed.tsv
		for memory in 1G 128K; do
			for rows in new repeats; do
				# shellcheck disable=SC2086
				GFILTERS_CHUNK=32K ghash-build --print=$rows -k 1 $mode --memory=$memory -o t.ght feed.tsv | cmp - $rows
				cmp t.ght plain.ght
			done
		done
	done
}

@test "--extend remembers across runs, and without -o only reads" {
	feed
	split -n l/3 feed.tsv night
	for night in night*; do
		GFILTERS_CHUNK=8K remember -k 1 --memory=128K "$night"
	done | cmp - new
	cp seen.ght before
	given 'k0\t1\nfresh\t2\nfresh\t3\n'
	prints 'fresh\t2\n' ghash-build --print=new --extend=seen.ght
	prints 'k0\t1\nfresh\t3\n' ghash-build --print=repeats --extend=seen.ght
	cmp seen.ght before
}

@test "--duplicates is first, even after a build that refused them, unless it is given" {
	table 'k,v\n1,a\n' -k k
	given 'k,v\n1,b\n2,c\n2,d\n'
	prints 'k,v\n2,c\n' ghash-build --print=new --extend=t.ght -o u.ght
	refused 1 '(stdin):4: *comes again*' ghash-build --print=new -k k --duplicates=error
	given ''
	prints '' ghash-build --print=new --extend=t.ght -o u.ght
}

@test "rows that were not written out are not marked as seen" {
	echo a | remember >/dev/null
	cp seen.ght before
	run -1 bash -c 'echo b | ghash-build --print=new --extend=seen.ght -o seen.ght >/dev/full'
	[[ $output == *'No space'* ]]
	seq 300000 >many
	remember many | head -n 1 >/dev/null || true
	run -1 remember --min-rows=2 <<<b
	cmp seen.ght before
	[[ $(remember <<<b) == b ]]
}

@test "rows are answered while the input pauses, past --memory too" {
	mkfifo live
	GFILTERS_CHUNK=8K ghash-build --print=new --memory=64K live >out 3>&- &
	{
		seq 50000
		printf '7\nlast\n'
		eventually grep -qx last out
	} >live
	wait $!
	cmp out <(seq 50000 && echo last)
}

@test "the first row that cannot be converted is named, past --memory too" {
	seq 40000 | awk '{ print $1 "," ($1 > 30000 ? "\"a\tb\"" : "c") }' >rows.csv
	GFILTERS_CHUNK=8K refused 1 'rows.csv:30001: *' ghash-build --print=new -k 1 --to=tsv --memory=64K rows.csv
}

@test "standard output is for the rows alone" {
	refused 2 '--print *' ghash-build --print=new -o -
	refused 2 '--print *' ghash-build --print=new -o /dev/stdout
	refused 2 '--print *' ghash-build --print=new -o t.ght --rejects=-
	refused 2 '--print: *' ghash-build --print=old
}

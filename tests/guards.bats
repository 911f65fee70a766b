# What no option has to ask for: empty input replaces nothing, and a table never takes the place of rows.
load helper
load models/checks

WRITERS=('gtopk -o out' 'gtopk --sum 1 -o out.gz' 'gpartition -f 1 -o out' 'gpartition --hash 2 --tag -o out'
	'ghash-query -o out t.ght' 'ghash-query --join=full -o out t.ght' 'ghash-build -o t.ght'
	'ghash-build --print=new -o t.ght' 'ghash-build --print=new -o out.txt' 'gtopk --rejects=out'
	'ghash-build --print=new --extend=t.ght -o out.txt' 'gpartition --hash 2 --force -o d'
	'gpartition --quantiles 2 --force -o d' 'gpartition --matrix=NONE --cells --shape=1x1 --force -o d')

old_outputs() {
	seq 3 | tee out.txt >out
	gzip <out >out.gz
	ghash-build -k 1 -o t.ght out
	echo 4 >>out
	gpartition --rows 2 --force -o d out
}

@test "empty input replaces no output of any command, unless that is allowed" {
	for command in "${WRITERS[@]}"; do
		read -ra words <<<"$command"
		old_outputs
		refused 1 '*: the input has no row and no header*--allow-empty*' "${words[@]}"
		refused 1 '*--min-rows*' "${words[@]}" --min-rows=1
		before=$(snapshot)
		ends 0 '' "${words[@]}" --allow-empty
		[[ $(snapshot) != "$before" ]]
	done
}

@test "blank lines, comments, skipped lines and an empty archive are no rows" {
	echo old >out
	for input in '\n \n|--csv -k a' '\xef\xbb\xbf|' '# note\n|--comment=#' 'title\n|--skip=1' '\n\n|--jsonl -k a' \
		'\n|--access-log -k bytes' '|-b id:u8 --to=csv'; do
		given "${input%|*}"
		read -ra words <<<"${input#*|}"
		refused 1 '*--allow-empty*' gtopk "${words[@]}" -o out
	done
	gzip </dev/null >empty.gz
	refused 1 '*--allow-empty*' gtopk -o out empty.gz /dev/null
}

@test "the dump of a table that was built from empty input is empty input too" {
	echo old >out
	ghash-build -o t.ght </dev/null
	refused 1 '*--allow-empty*' ghash-query --dump -o out t.ght
	run -1 bash -c 'ghash-query --dump t.ght | gtopk -o out'
	echo 1 | gpartition --where '1>5' | ghash-build | ghash-query --dump -o out -
	holds out ''
}

@test "a header, a row that a test drops, or one input among empty ones is enough" {
	for input in 'a\n|-k a' '1\n|--where 1>5' '\n|-a' '1\n|/dev/null - /dev/null'; do
		echo old >out
		given "${input%|*}"
		read -ra words <<<"${input#*|}"
		prints '' gtopk "${words[@]}" -o out
		[[ $(<out) != old ]]
	done
	printf '\x93NUMPY\1\0\x76\0%-117s\n' "{'descr': '<i2', 'fortran_order': False, 'shape': (0, 2), }" >none.npy
	printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 0' >none.mtx
	prints '' gtopk -o out none.npy
	for file in none.npy none.mtx none.npy; do prints '' gpartition --matrix=NONE --force -o d $file; done
}

@test "empty input is no error where nothing is lost" {
	old_outputs
	: >nothing
	mkdir bare
	gpartition --hash 2 -o added out
	for command in gtopk 'gtopk -o '{new,nothing,/dev/null} 'gpartition --hash 2 -o '{bare,fresh} \
		'gpartition --hash 2 --append -o added' 'ghash-build --extend=t.ght -o t.ght' 'gpartition --hash 2 --filter=true'; do
		read -ra words <<<"$command"
		prints '' "${words[@]}"
	done
	gtopk -o /dev/stdout </dev/null >>out
	prints '1\n2\n3\n' ghash-query --dump t.ght
	prints '4\n3\n2\n1\n' gtopk added
}

@test "skipping every row is a failure, whatever is allowed, and the rejects show them" {
	old_outputs
	given 'k,v\na,x\nb,y\n'
	for command in gtopk 'gtopk -o out' 'ghash-build -o t.ght' 'gpartition --hash 2 --append -o added'; do
		read -ra words <<<"$command"
		for skipping in --bad-rows=skip --max-bad=2 --max-bad=100%; do
			refused 1 'every row is bad (2 of 2)*' "${words[@]}" -k v:num --allow-empty $skipping
		done
	done
	ends 1 'every row is bad*; see bad*' gtopk -k v --rejects=bad
	holds bad 'a,x\nb,y\n'
	ends 0 'skipped 1 bad row' gtopk --where k=a -k v --bad-rows=skip
}

@test "a table replaces only a table or an empty file" {
	given 'a\n'
	echo rows >data
	echo x >short.ght
	ln -s data link.ght
	for path in data short.ght link.ght; do
		refused 1 "$path: this file is not a table*" ghash-build --allow-empty -o $path
		refused 1 "$path: this file is not a table*" ghash-build --print=new -o $path
	done
	: >empty
	for _ in 1 2; do prints '' ghash-build -o empty; done
	truncate -s 20 empty
	prints '' ghash-build -o empty
	prints 'a\n' ghash-query --dump empty
}

@test "nor does it replace rows that came during the run" {
	run -1 ghash-build -o t.ght < <(eventually test -e .t.ght.gf-0 && echo rows >t.ght && echo a)
	holds t.ght 'rows\n'
}

@test "a name of rows gets the rows of --print, and never a table" {
	given 'a\nb\na\n'
	for name in f.{csv,tsv,txt,log,jsonl,ndjson,json,TXT,txt.gz}; do
		refused 2 "$name: this is a name for rows*" ghash-build -o "$name"
		prints '' ghash-build --print=new -o "$name"
		holds <(zcat -f "$name") 'a\nb\n'
	done
	printf 'k,v\na,1\na,2\nb\n' >f.csv
	ghash-build --print=new -k k --rejects=- -o f.csv f.csv >bad 2>/dev/null
	holds f.csv 'k,v\na,1\n'
	holds bad 'b\n'
	prints '' ghash-build --print=repeats --level=9 -o r.txt.gz
	holds <(zcat r.txt.gz) 'a\n'
	refused 2 '--level *' ghash-build --print=new --level=9 -o t.ght
}

@test "a path that holds a table, or that --extend names, is no name of rows" {
	given 'a\n'
	prints 'a\n' ghash-build --print=new --extend=seen.txt --create -o ./seen.txt
	given 'b\n'
	prints 'b\n' ghash-build --print=new -o seen.txt
	prints '' ghash-build -o seen.txt
	prints 'b\n' ghash-query --dump seen.txt
}

@test "--create, and --duplicates=last under --print=new, need a table to be written" {
	given 'k,v\n1,a\n1,b\n'
	for output in --no-sync -onew.csv; do
		refused 2 '--create *' ghash-build --print=new --extend=t.ght --create $output
		refused 2 '--duplicates=last *' ghash-build --print=new --duplicates=last -k k $output
	done
	prints 'k,v\n1,a\n' ghash-build --print=new --duplicates=last -k k -o t.ght
	prints 'k,v\n1,b\n' ghash-query --dump t.ght
}

@test "--print neither obeys nor changes the rule on duplicates that a table has saved" {
	table 'k,v\n1,a\n' -k k
	given 'k,v\n1,b\n2,c\n2,d\n'
	prints 'k,v\n2,c\n' ghash-build --print=new --extend=t.ght -o t.ght
	prints 'k,v\n1,a\n2,c\n' ghash-query --dump t.ght
	refused 1 '(stdin):2: *comes again*' ghash-build --extend=t.ght -o t.ght
	table 'k,v\n1,a\n' -k k --duplicates=last
	prints 'k,v\n2,c\n' ghash-build --print=new --extend=t.ght
	prints 'k,v\n2,c\n' ghash-build --print=new --extend=t.ght -o t.ght
	prints 'k,v\n1,b\n2,d\n' ghash-query --dump t.ght
}

# Any directory is an input. Its COL=VALUE folders give columns, and so does each file's name.
load helper
load models/checks

put() {
	mkdir -p "$(dirname "$1")"
	printf %b "$2" >"$1"
}

years() {
	put d/y=2023/a.csv 'k,v\na,1\nb,2\n'
	put d/y=2024/a.csv 'k,v\na,4\n'
}

@test "a directory stands for its files in the byte order of their paths, without hidden names and linked folders" {
	for name in a-b.csv a/x.csv a0.CSV B.csv _empty.csv _empty/x.csv _c=1/x.csv ../away/x.csv \
		_SUCCESS .x.csv.crc _temporary/x.csv .hidden/x.csv _emptyish.csv .c=1.gf-0/x.csv _c=1.csv; do
		put "d/$name" 'v\n1\n'
	done
	gzip d/B.csv
	ln -s ../away d/linked
	ln -s ../away/x.csv d/z.csv
	: >d/empty.csv
	printf 'v\n' >d/header.csv
	printf 'd/%s\n' B.csv.gz _c=1/x.csv _empty.csv _empty/x.csv a-b.csv a/x.csv a0.CSV z.csv >expected
	gpartition -H --omit-header -f FILENAME d | diff expected -
	gpartition -H --omit-header -f FILENAME d/ | diff expected -
}

@test "what may not be rows is refused" {
	years
	put d/README.md 'hello\n'
	refused 1 'd/y=2023/a.csv: its suffix differs from that of d/README.md*' gtopk --sum v d
	mv d/README.md d/_README.md
	prints 'sum_v\n7\n' gtopk --sum v d
	mkfifo d/pipe.csv
	refused 1 'd/pipe.csv: this is no plain file*' gtopk --sum v d
	rm d/pipe.csv
	ln -s gone d/link.csv
	refused 1 'd/link.csv: cannot open: *' gtopk --sum v d
}

@test "no output may lie in a directory that is read" {
	years
	put y.csv 'y\n2023\n'
	ln -s d alias
	for command in 'gtopk --sum v -o d/out.csv d' 'gtopk --sum v -o alias/y=2023/a.csv d' \
		'gtopk --sum v --rejects=d/_bad d' 'ghash-build -k v -o d/t.ght d' 'gpartition --hash=2 -o d/parts d' \
		'ghash-build -k v --print=new -o d/t.ght d' 'ghash-query -k y -o d/out.csv d y.csv' \
		'ghash-query -k y -o d/out.csv y.csv d'; do
		# shellcheck disable=SC2086
		refused 1 '*: this output is inside an input directory*' $command
	done
	prints '' gtopk --sum v -o d.csv d
	run -1 sh -c 'gtopk --sum v d >d/out.csv'
	[[ $output == *'d/out.csv: this output is inside an input directory'* ]]
}

@test "a directory without rows is empty input, but one whose files are ruled out is not" {
	years
	mkdir none
	echo old >out.txt
	refused 1 'out.txt: the input has no row and no header*' gtopk -o out.txt none
	refused 1 'none: the directory has no row and no header*' ghash-query -v -k k none d
	prints '' gtopk --where y=1999 -k v -o out.txt d
	holds out.txt ''
}

@test "folders give their columns to the end of each row, in every command" {
	years
	put names.csv 'y,name\n2024,leap\n'
	prints 'k,v,y\na,4,2024\nb,2,2023\n' gtopk -k v -n 2 d
	prints 'k,v,y,name\na,4,2024,leap\n' ghash-query -k y names.csv d
	prints 'y,name,k,v\n2024,leap,a,4\n' ghash-query -k y d names.csv
	prints 'k,v,y\na,1,2023\na,4,2024\n' ghash-build --print=new -k y d
	prints 'k,v,y,part\na,1,2023,0\nb,2,2023,0\na,4,2024,1\n' gpartition --range=2024 -k y --tag d
	prints 'sum_v,y\n4,2024\n3,2023\n' gtopk --sum 2 -k 3 d
	put f/y=1999/a.csv 'k\nb\n'
	prints 'y,y_2\n2023,1999\n' ghash-query -k k --columns y,y_2 f d
	ghash-build -k v -o t.ght d
	put e/y=2025/a.csv 'k,v\nc,8\n'
	ghash-build --extend t.ght -o t.ght e
	prints 'k,v,y\na,1,2023\nb,2,2023\na,4,2024\nc,8,2025\n' ghash-query --dump t.ght
}

@test "a join adds every member of JSON that lies in folders, and not only their values" {
	put d/k=a/s=p/x.jsonl '{"id":1,"n":2}\n'
	put q.jsonl '{"k":"a"}\n'
	prints '{"k":"a","id":1,"n":2,"s":"p"}\n' ghash-query -k k d q.jsonl
	put q.csv 'k\na\n'
	refused 2 '*name those to join onto text with -f*' ghash-query -k k d q.csv
	prints 'k,n,s\na,2,p\n' ghash-query -k k -f n,s d q.csv
}

@test "values lose their escapes, and the default folder is null" {
	for folder in a%2Fb%2c 100% x+y NULL __HIVE_DEFAULT_PARTITION__ ''; do
		put "d/the%20k=$folder/a.csv" 'v\n1\n'
	done
	prints 'v,the k\n1,\n1,100%\n1,NULL\n1,\n1,"a/b,"\n1,x+y\n' gpartition --where v=1 d
	prints '{"the k":""}\n{"the k":null}\n' gpartition -H --if "\${the k} is null" -f 'the k' --to=jsonl d
}

@test "rows that have the column keep their own" {
	put d/y=1/a.csv 'y,v\n01,5\n'
	prints 'y,v\n01,5\n' gpartition --where v=5 d
	put j/y=1/a.jsonl '{"y":1.0}\n{"v":2}\n{"y":null}\n'
	put j/y=__HIVE_DEFAULT_PARTITION__/a.json.jsonl '{"v":3}\n'
	prints '{"y":1.0}\n{"v":2,"y":"1"}\n{"y":null}\n{"v":3}\n' gpartition --head 9 j
}

@test "a file that has neither the column nor its folder is not passed over" {
	years
	put today.csv 'y,v\n2025,8\n'
	put plain.csv 'k,v\na,16\n'
	prints 'sum_v,y\n8,2025\n4,2024\n3,2023\n' gtopk --sum v -k y d today.csv
	prints 'sum_v,y\n8,2025\n4,2024\n3,2023\n' gtopk --sum v -k y today.csv d
	refused 1 "plain.csv:1: no column is named 'y'*--optional*" gtopk --sum v -k y d plain.csv
	refused 1 "plain.csv:1: no column is named 'y'*--optional*" gtopk -k v d plain.csv
	prints 'k,v,y\na,16,\n' gtopk -k v -n 1 --optional y d plain.csv
	prints 'sum_v\n23\n' gtopk --sum v d plain.csv
}

@test "files without a header keep their first rows, or are a doubt" {
	put d/y=1/a.csv 'a,1\nb,2\n'
	put d/y=2/a.csv 'c,4\n'
	prints '2,1\n1,2\n' gtopk --count -k y d
	put e/y=1/a.csv 'a\nb\n'
	put e/y=2/a.csv 'c\n'
	refused 1 'e/y=1/a.csv:1: *may or may not be a header*--no-header*' gtopk --count -k y e
	refused 1 'e/y=1/a.csv:1: *may or may not be a header*' gpartition --head 9 e
	prints '2,1\n1,2\n' gtopk --count -k y --no-header e
}

@test "naming a folder's column takes a first row of text for a header unless other files or Spark's names tell against it" {
	put d/y=1/part-00000-1f.c000.csv 'ann,rome\nbob,oslo\n'
	refused 1 'd/y=1/part-*:1: *may or may not be a header*' gtopk --count -k y d
	prints '2,1\n' gtopk --count -k y --no-header d
	put d/y=2/part-00000-1f.c000.csv 'eve,bath\n'
	refused 1 'd/y=2/part-*:1: *may or may not be a header*' gpartition --where y=2 d
	put d/y=1/a.csv 'ann,rome\n'
	refused 1 'd/y=1/a.csv:1: *may or may not be a header*' gpartition --head 1 --where 'y>0' d
	put e/y=1/a.csv 'name,city\nbob,oslo\n'
	put e/y=2/a.csv 'name,city\neve,bath\n'
	gzip e/y=2/a.csv
	put e/y=3/a.csv ''
	prints 'name,city,y\nbob,oslo,1\neve,bath,2\n' gpartition --where 'y>0' e
	prints 'name,city,y\neve,bath,2\n' gpartition --where y=2 e
}

@test "files that are named one by one have no folder's column, and the message says how to get it" {
	years
	refused 1 "*no column is named 'y'*give the directory above it*" gtopk --sum v -k y d/*/a.csv
}

@test "a file that a test on its folders rules out is not opened" {
	years
	put d/y=2022/a.csv.gz '\037\213 damaged'
	for test in '--where=y>=2023' --where-not=y=2022 '--if=v > 0 and y != 2022' '--where=y~[34]$'; do
		[[ $test != *'~'* || $(gtopk --version) == *pcre2* ]] || continue
		prints 'sum_v\n7\n' gtopk --sum v "$test" d
	done
	prints 'sum_v\n4\n' gtopk --sum v --let next=y+1 --where next=2025 d
	refused 1 'd/y=2022/a.csv.gz: *' gtopk --sum v --if 'y = 2024 or v = 1' d
	rm -r d/y=2022
	prints 'sum_v\n2\n' gtopk --sum v --let y=y+v --where y=2025 d
	put d/y=late/a.csv 'k,v\na,8\n'
	refused 1 'd/y=late/a.csv:2: *' gtopk --sum v --where 'y:num>2023' d
}

@test "what --hive wrote is read back with its keys, and only the parts that can pass" {
	put rows.csv 'k,ts,v\nn/e,2024-01-05,1\n,2024-02-01,2\n-5,2024-02-09,4\n'
	gpartition --by-value --hive -k k,ts:month --gzip -o d rows.csv
	prints 'ts,v,k\n2024-01-05,1,n/e\n2024-02-01,2,\n2024-02-09,4,-5\n' gtopk -a -k v d
	prints 'v,ts_month\n1,2024-01\n' gpartition --where v=1 -f v,ts_month d
	: >d/k=n%2Fe/ts_month=2024-01/part-00000.csv.gz
	prints 'sum_v\n6\n' gtopk --sum v --where ts_month=2024-02 d
	printf 'a\t1\nb\t2\n' | gpartition --by-value --hive -k 1 -o plain
	prints '2\tb\n1\ta\n' gtopk -k 1 plain
}

@test "a folder stands for no other spelling of a key that the rows have kept" {
	put rows.csv 'k,v\nab,1\nAB,2\n'
	gpartition --by-value --hive --keep-keys -k k:icase -o d rows.csv
	prints 'k,v\nAB,2\n' gpartition --where k=AB d
	printf 'a\t1\n' | gpartition --by-value --hive --keep-keys -k 1 -o plain
	prints 'a\t1\n' gtopk -k 2 plain
}

@test "a zone that is inherited does not change which files pass" {
	put d/at=2024-03-01T23%3A30Z/a.csv 'k,v\n2024-03-02,1\n'
	put days.csv 'k\n2024-03-02\n'
	ghash-build -k k:day --tz=+02:00 -o t.ght days.csv
	refused 1 '*add --tz=+02:00' ghash-query --where at=2024-03-02 t.ght d
	prints 'v\n1\n' ghash-query --tz=+02:00 --where at=2024-03-02 --columns v t.ght d
}

@test "tests before --unnest see the folders and the file's name" {
	put d/y=1/a.jsonl '{"t":[1,2]}\n'
	put d/y=2/a.jsonl '{"t":[3,4]}\n'
	prints '{"t":3,"y":"2"}\n{"t":4,"y":"2"}\n' gpartition --if 'y = 2 or t = 0' --unnest t d
	prints '{"t":1,"y":"1"}\n{"t":2,"y":"1"}\n' gpartition --where 'FILENAME*=y=1' --unnest t d
	prints '{"sum_t":7,"FILENAME":"d/y=2/a.jsonl"}\n' gtopk --unnest t --sum t -k FILENAME -n 1 d
}

@test "FILENAME is printed only when it is chosen, and neither splits lines nor brings a header" {
	put a.log 'one, two\nthree\n'
	given 'four\n'
	prints '2\t./a.log\n1\t-\n' gtopk --count -k FILENAME ./a.log -
	prints 'four\n' gpartition --where FILENAME=- a.log -
	prints 'a.log\na.log\n' gpartition -f FILENAME a.log
	put a.csv 'k,v\na,1\n'
	put b.csv 'k,v\nb,2\n'
	prints 'k,v,from\na,1,a\nb,2,b\n' gpartition --let "from=split(FILENAME, '.', 1)" a.csv b.csv
	prints 'k,v,FILENAME\na,1,a.csv\n' ghash-query -k k -f FILENAME a.csv a.csv
	refused 1 "a.csv:1: no column is named 'filename'*" gtopk --count -k filename a.csv
}

@test "an input's own FILENAME wins, and a diff does not compare the other" {
	given 'FILENAME,v\nx,1\n'
	prints 'count,FILENAME\n1,x\n' gtopk --count -k FILENAME
	given '{"FILENAME":"x"}\n{}\n'
	prints '{"count":1,"FILENAME":"x"}\n{"count":1,"FILENAME":"-"}\n' gtopk --count -k FILENAME
	put own.csv 'FILENAME,v\nx,1\n'
	put old.csv 'k,v\na,1\nb,2\n'
	put new.csv 'k,v\na,1\nc,2\n'
	prints 'sum_v,FILENAME\n3,old.csv\n1,x\n' gtopk --sum v -k FILENAME own.csv old.csv
	refused 1 "own.csv:2: *its own column 'FILENAME'*name this file first" gtopk --sum v -k FILENAME old.csv own.csv
	prints 'k,FILENAME\nc,new.csv\nb,old.csv\n' ghash-query --diff -k k --columns k,FILENAME old.csv new.csv
	put old.jsonl '{"k":1}\n{"k":2}\n'
	put new.jsonl '{"k":1}\n'
	prints '{"FILENAME":"old.jsonl"}\n' ghash-query --diff -k k --columns FILENAME old.jsonl new.jsonl
}

@test "path columns hold in compressed files that are filtered early, and past --memory" {
	for part in 1 2 3; do
		mkdir -p "d/p=$part"
		{ echo k,v && seq 30000 | sed "s/\$/,$part/"; } | gzip -1 >"d/p=$part/a.csv.gz"
	done
	prints 'sum_v,p\n90000,3\n60000,2\n30000,1\n' gtopk --threads=3 --sum v -k p d
	prints 'k,v,p\n30000,1,1\n30000,2,2\n' gtopk --threads=3 -k k -n 2 d
	gtopk --sum v -k k,p --memory=256K --omit-header d | sort | cksum >got
	for part in 1 2 3; do seq 30000 | sed "s/.*/$part,&,$part/"; done | sort | cksum | diff - got
}

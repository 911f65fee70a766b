# --unnest. json_random.bats compares it with Python, among tests and expressions.
# shellcheck disable=SC2154 # expect.bash sets $said
load helper
load oracle/expect

orders() {
	printf '%s\n' '{"id":1,"items":[{"sku":"a","qty":2},{"sku":"b","qty":1}]}' '{"id":2,"items":[]}' \
		'{"id":3,"items":[{"sku":"a","qty":5},{"sku":"c","qty":'"${1:-4}"'}]}' >f
}

@test "each element takes the array's place, and all else stays as written" {
	put f '{"t" : [ 1.50 , [2],null,"],"] ,"n":1e0}\r\n{"t":[ ]}\n{"t":null}\n{}\n{"t":"x"}\n{"t":{"a":[1]}}'
	prints '{"t" : 1.50 ,"n":1e0}\r\n{"t" : [2] ,"n":1e0}\r\n{"t" : null ,"n":1e0}\r\n{"t" : "]," ,"n":1e0}\r\n{"t":"x"}\n{"t":{"a":[1]}}\r\n' \
		gpartition --unnest t f
	printf '{"t":[1,\n2]}\0' | prints '{"t":1}\0{"t":2}\0' gpartition -z --unnest t
}

@test "the other options apply before or after it, as they are given" {
	orders
	prints 'count\n2\n' gtopk --to=csv --count-all --where items.0.qty=5 --unnest items f
	prints 'count\n1\n' gtopk --to=csv --count-all --unnest items --where items.qty=5 f
	fails 1 "*no row has the member 'items.qty'*" gtopk --count-all --where items.qty=5 --unnest items f
	prints 'first,n\n2,4\n2,2\n5,25\n5,20\n' \
		gpartition --let first=items.0.qty --unnest items --let 'n=first*items.qty' -f first,n --to=csv f
	prints '{"t":1,"u":1}\n{"t":1,"u":2}\n{"t":2,"u":1}\n{"t":2,"u":2}\n' \
		gpartition --let u=t --unnest t --unnest u <<<'{"t":[1,2]}'
}

@test "a pattern sees the row before or after it, and its groups last" {
	needs pcre2
	orders
	prints 'count\n2\n' gtopk --to=csv --count-all --match '"c"' --unnest items f
	prints 'count\n1\n' gtopk --to=csv --count-all --unnest items --match '"c"' f
	prints 'count,last\n2,b\n2,c\n' gtopk --to=csv -c -k last --match '.*"sku":"(?<last>.)"' --unnest items f
	prints '{"t":1}\n' gpartition --match '(?<unused>t)' --unnest t <<<'{"t":[1]}'
}

@test "a bad element makes its whole row bad, which counts once" {
	orders '"x"'
	fails 1 'f:3: *' gtopk --unnest items --sum items.qty f
	warns '*skipped 1 bad row*' '{"sum_items.qty":3}\n' gtopk --unnest items --sum items.qty --rejects=bad --stats f
	[[ $(figure rows_in) == 3 ]]
	tail -n 1 f | cmp - bad
	fails 1 '*every row is bad*' gtopk --unnest items --sum items.qty --bad-rows=skip bad
	orders tru
	fails 1 'f:3: *' gpartition --unnest items f
}

@test "a doubt before or after it is never skipped" {
	put f '{"t":[1],"c":"x"}\n{"t":[1,2],"c":"300"}\n'
	fails 1 'f:2: *:str*' gpartition --bad-rows=skip --where c=0300 --unnest t f
	fails 1 'f:2: *:str*' gpartition --bad-rows=skip --unnest t --where c=0300 f
}

@test "--head stops within a row, and no later row fails or counts" {
	orders tru
	prints 'id\n1\n' gpartition --unnest items --head=1 -f id --to=csv f
	prints 'id\n1\n1\n' gpartition --unnest items --head=2 -f id --to=csv --rejects=bad f
	holds bad ''
}

@test "a path is missed only if no row that was read has it, and some row reached it" {
	put f '{"t":[],"note":1}\n{"t":[{"v":1}]}\n'
	prints 'note\n""\n' gpartition --unnest t -f note --to=csv f
	fails 1 "*no row has the member 'u'*" gpartition --unnest u f
	fails 1 "*no row has the member 't.w'*" gtopk --unnest t --sum t.w f
	prints '' gpartition --optional=u --unnest u --where u.v=1 f
	prints '' gpartition --where note=2 --unnest u f
}

@test "rows of one origin keep their order through ties and spills, and their line" {
	seq 0 19999 | awk '{ printf "{\"k\":0,\"t\":[%d,%d,%d]}\n\n", 3 * $1 + 2, 3 * $1, 3 * $1 + 1 }' >f
	seq 0 19999 | awk '{ printf "{\"k\":0,\"t\":%d}\n{\"k\":0,\"t\":%d}\n{\"k\":0,\"t\":%d}\n", 3 * $1 + 2, 3 * $1, 3 * $1 + 1 }' >flat
	for command in 'gtopk -k k -n all' 'ghash-build --print=new -k t' 'ghash-query -s -k t flat'; do
		# shellcheck disable=SC2086 # several words
		observe 0 $command --unnest t --memory=1M --stats f
		cmp flat "$BATS_TEST_TMPDIR/stdout"
		(($(figure spilled) > 0))
	done
	echo '{"k":1,"t":[-1,59000]}' >>f
	fails 1 'f:40001: *' ghash-build --unnest t --memory=1M -k t -o t.ght f
}

@test "joins, diffs, tables and parts get the rows of the elements" {
	orders
	put skus.csv 'sku,name\nb,Bolt\n'
	ghash-build -k sku -o t.ght skus.csv
	for first in '-K sku skus.csv' t.ght; do
		# shellcheck disable=SC2086 # several words
		prints '{"id":1,"items":{"sku":"b","qty":1},"name":"Bolt"}\n' ghash-query --unnest items -k items.sku $first f
	done
	gzip -c f >old.gz
	orders 7
	prints 'id,items.qty,change\n3,7,changed\n' \
		ghash-query --diff --unnest items -k id,items.sku --columns id,items.qty,change --to=csv old.gz f
	prints '{"sum_items.qty":24}\n' gtopk --unnest items --sum items.qty old.gz old.gz
	gpartition --unnest items --by-value -k items.sku -o d f
	holds d/c.jsonl '{"id":3,"items":{"sku":"c","qty":7}}\n'
}

@test "one object around a long array is unnested, and a failure names its own line" {
	put f '\n{\n "data": [\n  {"v": 1},\n  {"v": 2}\n ]\n}\n{\n "data": [{"v": 3}]\n}\n'
	prints '{"sum_data.v":6}\n' gtopk --unnest data --sum data.v f
	echo '{' >>f
	fails 1 'f:11: *cut short' gtopk --unnest data --sum data.v f
	{ seq -f '{"t":[1,%g]}' 500 && printf '{"t":[%s]}\n' "$(seq -s , 900)"; } >f
	GFILTERS_CHUNK=100 fails 1 'f:501: *--max-record*' gtopk --max-record=1K --unnest t --sum t f
}

@test "a member that is sought outside its array gets advice that finds it" {
	echo '{"tags": ["a"], "data" : [ {"v": 2}, {"v": 3}]}' >api.json
	run -1 gtopk --sum v api.json
	[[ $output == *"--unnest='data' first, and name it as 'data'.MEMBER"* ]]
	[ "$(gtopk --unnest='data' --sum 'data'.v api.json)" = '{"sum_data.v":5}' ]
}

@test "it takes one path, and only JSON" {
	put f.csv 'a,b\n1,2\n'
	fails 2 '*not one path*' gpartition --unnest a,b f.csv
	fails 2 '*only to JSON*' gpartition --csv --unnest a f.csv
	fails 1 'f.csv:1: *not an object of JSON*' gpartition --unnest a f.csv
	prints '' gpartition --unnest a </dev/null
}

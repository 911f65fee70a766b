# Arrays of JSON and objects that span lines. json_random.bats compares random ones with Python.
# shellcheck disable=SC2154 # expect.bash sets $said
load helper
load oracle/expect

# numbered N: an array in which row i starts on line 3i - 1.
numbered() {
	echo '['
	seq "$1" | sed -e 's/.*/  {\n    "k": &\n  },/' -e '$s/,$//'
	echo ']'
}

@test "each kind of document gives the rows of JSON Lines, in blocks of any size" {
	put array '\xef\xbb\xbf [ {"k":1,"s":"]}\\\\"},{"k":2,"s":"\\"{"} ]'
	put tall '[\r\n {"k":1,"s":"]}\\\\"},\r\n {"k":2,"s":"\\"{"}\r\n]\r\n'
	put indented '{\n "k":1,\n\t"s":"]}\\\\"\n}{"k":2,"s":"\\"{"}'
	put sequence '\x1e{"k":1,\n "s":"]}\\\\"}\n\x1e{"k":2,"s":"\\"{"}\n'
	for file in array tall indented sequence; do
		for size in 1 2 7 99999; do
			GFILTERS_CHUNK=$size prints '{"k":2,"s":"\\"{"}\n{"k":1,"s":"]}\\\\"}\n' gtopk -k k $file
		done
	done
	gzip -k tall
	put lines '{"k":30}\n'
	prints '{"sum_k":72}\n' gtopk --sum k lines array tall.gz indented lines sequence
}

@test "a document named *.json is counted, sampled and cut by its rows, though no column is named" {
	numbered 3 >f.json
	gzip -k f.json
	put none.json '[]\n'
	put lines.json '{"k":1}\n{"k":2}\n'
	prints '{"count":6}\n' gtopk --count-all f.json.gz f.json
	prints '{"k": 1}\n{"k": 2}\n' gpartition --head 2 f.json
	gtopk --random -n all f.json | sort >sample
	holds sample '{"k": 1}\n{"k": 2}\n{"k": 3}\n'
	run -3 gpartition -q none.json
	prints '{"count":3,"FILENAME":"f.json"}\n' gtopk --count -k FILENAME f.json
	prints '{"k": 1}\n{"k": 2}\n{"k": 3}\n' gpartition --to=jsonl f.json
	gpartition --rows=2 -o parts f.json
	holds parts/part-00001.jsonl '{"k": 3}\n'
	prints '2\n' gtopk --count-all lines.json
	prints '11\n' gtopk --count-all --tsv f.json
}

@test "a row of JSON Lines may start with RS, and keeps it" {
	put f '\x1e{"k":1}\n\x1e\n\x1e {"k":2}\n{"k":3}\n'
	prints '{"k":3}\n\x1e {"k":2}\n\x1e{"k":1}\n' gtopk -k k f
	prints '\x1e{"k":1,"rank":1}\n' gtopk -k k:asc -n 1 --rank f
	prints 'k\n1\n2\n3\n' gpartition -f k --to=csv f
}

@test "JSON Lines whose first row is cut short is no document" {
	for first in '{"k":1,' '{"k":"a' '{"k":' '{"k":[1,'; do
		printf '%s\n' "$first" '{"k":2}' '{"k":3}' >f
		warns '*skipped 1 bad row' '{"sum_k":5}\n' gtopk --jsonl --sum k --bad-rows=skip f
	done
}

@test "an empty array is a whole input without rows" {
	echo old >out
	put f '[ ]\n'
	prints '' gtopk -k k -o out f
	holds out ''
	prints '{"k":1}\n' gtopk -k k f - f <<<'[{"k":1}]'
	prints '{"k":1}\n' ghash-query -v -k k f - <<<'[{"k":1}]'
}

@test "an empty array still gives the header of the columns that are named" {
	put f.json '[]'
	prints 'sum_v,k\n' gtopk --sum v -k k --to=csv f.json
	prints 'count\n0\n' gtopk --count-all --to=csv f.json
	prints 'k,v\n' gpartition --columns k,v --to=csv f.json
}

@test "a broken document stops the run at its line, even if bad rows are skipped" {
	while IFS='|' read -r text message; do
		put f "$text"
		fails 1 "f:$message" gtopk --sum k --bad-rows=skip -o out f
	done <<-'END'
		[{"k":1},\n{"k":2}|2: *cut short
		[{"k":1},\n{\n"k":2|2: *cut short
		{\n"k":1}\n{\n"k"|3: *cut short
		[{"k":1},\n7]|2: the array has '7' where an object should be
		[{"k":1},\n]|2: the array has ']' where an object should be
		[{"k":1}\n{"k":2}]|2: the array has '{' where a comma or its end should be
		[{"k":1}]\n[{"k":2}]|2: '\[' follows the end of the array*
		{\n"k":1},\n{"k":2}|2: ',' stands where*
		[{"k":1\n2}]|1: a line end splits a value*
		[{"k":1,\n"s":"a\nb"}]|2: a string*
	END
	for text in '[1,2]' '[[{"k":1}]]' '[null,{"k":1}]' '[' '[]x'; do
		fails 1 '(stdin):1: *' gtopk --sum k <<<"$text"
	done
	only_files f
}

@test "a bad row of a document is named by its line, and rejected as one line" {
	numbered 3000 | sed 's/"k": 2500/"k": "x"/' >f
	GFILTERS_CHUNK=999 fails 1 'f:7499: *' gtopk --sum k f
	warns '*skipped 1 bad row*' '{"sum_k":4499000}\n' gtopk --sum k --rejects=bad f
	holds bad '{"k": "x"}\n'
}

@test "a row that has been spilled is still named by its line" {
	numbered 60000 | sed 's/"k": 59000/"k": 58000, "v": 1/' >f
	fails 1 'f:176999: *' ghash-build --memory=1M -k k -o t.ght f
	fails 1 'f:176999: *' ghash-query --diff --memory=1M -k k <(numbered 60000) f
}

@test "only a row is limited by --max-record, and an array streams" {
	{ printf '[' && seq -f '{"k":%.0f},' 20000 | tr -d '\n' && printf '{"k":0}]'; } >f
	prints '{"sum_k":200010000}\n' gtopk --max-record=1K --sum k f
	printf '[{"k":1},\n{"k":2,"s":"%s"}]' "$(seq -s ' ' 500)" >f
	GFILTERS_CHUNK=100 fails 1 'f:2: *--max-record*' gtopk --max-record=1K --sum k f
	fails 1 'f:2: *--max-record*' gtopk --max-record=1K --sum k f
	prints '{"k":1}\n{"k":1}\n' gpartition --jsonl --head=2 <(printf '[' && yes '{"k":1},' | tr -d '\n')
	prints '{"k":1}\n' gpartition --jsonl --head=1 <<<'[{"k":1},{"k":2},7]'
}

@test "documents are joined, kept in tables and split into parts of JSON Lines" {
	put users.json '[{"id":1,\n "name":"Al"}]'
	put orders.json '[{"id":1},{"id":2}]'
	prints '{"id":1,"name":"Al"}\n' ghash-query -k id users.json orders.json
	ghash-build -k id users.json | prints '{"id":1,"name":"Al"}\n' ghash-query --dump -
	gpartition --by-value -k id -o d orders.json
	gpartition --by-value -k id --append -o d users.json
	holds d/1.jsonl '{"id":1}\n{"id":1,"name":"Al"}\n'
	prints '{"sum_id":4}\n' gtopk --sum id d
}

@test "comments and skipped lines may come before and within a document" {
	put f 'title\n# one\n[\n# "two\n{"k":1},\n# {\n{"k":"x"}]\n'
	fails 1 'f:7: *' gtopk --skip=1 --comment='#' --sum k f
	prints '# one\n# "two\n{"k":1}\n' gpartition --skip=1 --comment='#' --keep-comments --where k=1 f
}

@test "a document that is read as other text gets advice that reads it" {
	put f.csv '[\n{"k":1}]'
	fails 1 '*--jsonl*' gtopk -k k f.csv
	prints '{"k":1}\n' gtopk --jsonl -k k f.csv
	for text in '[\n{"k":1}]' '[{"k":1}]' '{\n"k":1}' '{"k":\n1}'; do
		put f "$text"
		fails 1 '*seems to have fields*--jsonl*' gpartition --to=jsonl f
		fails 1 '*seems to have fields*--jsonl*' gpartition --let n=2 f
		prints '{"k":1}\n' gpartition --jsonl --to=jsonl f
	done
}

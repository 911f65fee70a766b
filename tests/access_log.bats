# --access-log. golden/logs has what nginx 1.22 and Apache 2.4 wrote, in their Combined format, for the same ordinary
# and malformed requests from a loopback address. json_random.bats compares random lines with a regular expression.
load helper
load oracle/expect

NGINX=$GOLDEN/logs/nginx.log APACHE=$GOLDEN/logs/apache.log
START='192.0.2.1 - - [31/Jan/2024:08:05:59 +0100]'

# Both servers let a space or a bracket in a user's name through, and that moves the line's later fields.
without_odd_users() {
	grep -v -e ' two words ' -e ' \[x ' "$@"
}

@test "the lines of both servers are split as a regular expression splits them" {
	without_odd_users -h "$NGINX" "$APACHE" >f
	python3 - >expected <<-'END'
		import re
		quoted = r'"((?:[^"\\]|\\.)*)"'
		line = re.compile(rf'(\S+) (\S+) (?:""|(\S+)) \[(.*?)\] {quoted} (\d+) (\S+) {quoted} {quoted}\n')
		print(*"client ident user time request status bytes referer agent method path protocol".split(), sep="\t")
		for fields in (line.fullmatch(text).groups("") for text in open("f")):
		    print(*fields, *(fields[4].split() + [""] * 3)[:3], sep="\t")
	END
	gpartition --access-log -f 1-9,method,path,protocol f | cmp - expected
	gpartition --access-log --to=tsv f | cmp - <(cut -f 1-9 expected)
	gpartition --access-log --where 'status>0' f | cmp - f
}

@test "totals are TSV under a header, with - as null and hours in UTC" {
	without_odd_users "$APACHE" >f
	prints 'sum_bytes\tcount\tstatus\n2996\t5\t200\n\t1\t408\n' \
		gtopk --access-log --sum bytes --count -k status --where status=200,408 f
	prints 'count\ttime_hour\n7\t2026-12-29T04:00\n' gtopk --access-log -c -k time:hour --where 'status>=400' f
	prints '{"count":3,"path":"/index.html"}\n' gtopk --access-log -c -k path -n 1 --to=jsonl f
}

@test "a line whose user has a space is bad wherever its status must be a number" {
	warns '*skipped 1 bad row*' 'count\tstatus\n2\t401\n' \
		gtopk --access-log -c -k status --where status:num=401 --rejects=bad "$APACHE"
	grep ' two words ' "$APACHE" | cmp - bad
}

@test "the Common format has an empty referer and agent, and further fields go by number" {
	printf '%s\n' "$START \"GET /\" 200 5" "$START \"-\" 408 - \"r\" \"a\" 0.25 [x y]" >f
	prints 'protocol\treferer\tagent\n\t\t\n\tr\ta\n' gpartition --access-log -f protocol,referer,agent f
	fails 1 'f:1: the line has 7 fields, but column 10 is in use*' gtopk --access-log -k 10 f
	tail -n 1 f | prints 'c11\tc10\nx y\t0.25\n' gpartition --access-log -f 11,10
	echo "$START \"-\" 408 - - - $(seq -s ' ' 10 260)" >f
	prints 'c253\n253\n' gpartition --access-log -f 253 f
	fails 2 'only the first 253 fields*' gtopk --access-log -k 254 f
}

@test "a short or cut line is bad by itself" {
	printf '%s\n' "$START \"GET /" "$START \"-\" 200" '192.0.2.1 - - [31/Jan' "$START \"a\"b 200 5" >bad
	sed "a$START \"-\" 200 5" bad >f
	warns '*skipped 4 bad rows*' 'sum_bytes\n20\n' gtopk --access-log --sum bytes --rejects=rejects f
	cmp bad rejects
	fails 1 'f:1: *cut short*' gtopk --access-log -k bytes f
}

@test "an added field is in quotes only if it must be, and is read back as one" {
	put orgs.csv 'client,a,b,c,d,e\n192.0.2.1,plain,Test Net,[x,"""\\",\n'
	echo "$START \"GET / HTTP/1.1\" 200 5" >f
	prints "$(<f)"' plain "Test Net" "[x" "\\"\\\\" ""\n' ghash-query --access-log -k client orgs.csv f
	ghash-query --access-log -k client orgs.csv f | prints 'agent\tc10\tc12\nTest Net\t[x\t\n' gpartition --access-log -f 9,10,12
	prints "$(<f) 1\n" gtopk --access-log -k bytes --rank f
}

@test "a table of a log joins its fields onto text and JSON" {
	head -n 2 "$NGINX" >f
	ghash-build --access-log -k path -o t.ght f
	ghash-query --dump t.ght | cmp - f
	prints 'path,method,bytes\n/index.html,GET,6\n' ghash-query --csv -f method,bytes t.ght <<<$'path\n/index.html'
	prints '{"path":"/index.html","status":"200"}\n' ghash-query -f status t.ght <<<'{"path":"/index.html"}'
}

@test "an ID takes the place of a field, or of a word of the request" {
	echo "$START \"GET /a HTTP/1.1\" 200 5 \"-\" \"b c\"" >f
	ghash-build --access-log -m compacting --each -k path,agent -o t.ght f
	prints "$START \"GET 0 HTTP/1.1\" 200 5 \"-\" 1\n" ghash-query --access-log --replace t.ght f
	ghash-query --access-log --replace t.ght f | ghash-query --access-log --decode --replace -k path,agent t.ght | cmp - f
}

@test "parts are named .log, keep their keys, take more lines and are read back" {
	gpartition --access-log --by-value --hive -k time:day -o lake "$NGINX" --bad-rows=skip 2>/dev/null
	gpartition --access-log --by-value --hive -k time:day --append -o lake <(head -n 1 "$APACHE")
	without_odd_users "$NGINX" | cmp - lake/time_day=2026-12-29/part-00000.log
	prints 'count\tpath\n4\t/index.html\n' gtopk --access-log -c -k path -n 1 lake
}

@test "a log that is read in any other way gets --access-log, and other lines in a log their own remedy" {
	for words in '-w -k 10' '-k 7' '-k bytes' '-H -k bytes' '--csv -k 1'; do
		# shellcheck disable=SC2086 # several words
		fails 1 '*use --access-log*' gtopk $words "$APACHE"
	done
	fails 1 '*use --access-log*' gtopk -t ' ' -k 7 <(sed -n 4p "$APACHE")
	fails 1 '*which --access-log reads' gtopk --jsonl -k bytes "$APACHE"
	fails 1 '*which --jsonl reads' gtopk --access-log -k bytes <<<'{"bytes":1}'
	{ echo '# rotated' && head -n 2 "$APACHE"; } >f
	fails 1 "f:1: *add --comment='#'*" gtopk --access-log --sum bytes f
	prints 'sum_bytes\n1498\n' gtopk --access-log --comment='#' --sum bytes f
}

@test "--to without --access-log, and a virtual host before the client, get a warning" {
	echo "$START \"-\" 200 5" >f
	warns '*f:1: *add --access-log' "$(<f)\n" gpartition --to=tsv f
	sed -i 's/^/example.org:80 /' f
	warns "*f:1: *cut -d ' ' -f 2-" 'bytes\n200\n' gpartition --access-log -f bytes f
	cut -d ' ' -f 2- f | prints 'bytes\n5\n' gpartition --access-log -f bytes
}

@test "the frozen tables of a log are read, and built again" {
	head -n 6 "$APACHE" >f
	ghash-query --dump "$GOLDEN/logs/lines.ght" | sort | cmp - <(sort f)
	prints 'status,path,agent\n404,/caf\\xc3\\xa9,tab\\there \\xff\n' ghash-query --csv "$GOLDEN/logs/fields.ght" <<<$'status\n404'
	ghash-build --access-log -m multivalue -k client f | cmp - "$GOLDEN/logs/lines.ght"
	ghash-build --access-log -m multivalue -k status -f path,agent f | cmp - "$GOLDEN/logs/fields.ght"
}

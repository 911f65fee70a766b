# ghash-query with a TABLE of rows.
load helper
load models/checks

shop() {
	printf 'id,name,city\n7,oak,"a, b"\n8,elm,c\n7,ash,d\n6,yew,e\n' >users.csv
	printf 'user\tn\n8\t1\n7\t2\n9\t3\n' >orders.tsv
}

@test "two files join, each in its own dialect" {
	shop
	prints 'user\tn\tname\tcity\n8\t1\telm\tc\n7\t2\toak\ta, b\n7\t2\tash\td\n' \
		ghash-query -k user -K id users.csv orders.tsv
}

@test "every join gives what it gives with a multivalue table" {
	shop
	ghash-build -m multivalue -k id -o t.ght users.csv
	for options in '' -l --join=full -s -v -c '-f city' '-f 3,2' '--columns=city,n' '--columns=3' '--columns=n' \
		'--columns=2-' '--prefix=u_ --columns=u_city' '-f city,name --columns=name' '--join=full --columns=1,4' \
		'-c --columns=count' '--to=csv -f name'; do
		# shellcheck disable=SC2086
		diff <(ghash-query $options -k user t.ght orders.tsv) <(ghash-query $options -k user -K id users.csv orders.tsv)
	done
	refused 1 "users.csv: column 1, 'id', is not a value column*" ghash-query -f id -k user -K id users.csv orders.tsv
}

@test "the result is awk's, with keys that repeat or not, from a pipe and past --memory" {
	seq 30000 | awk '{ print $1 * 7 % 25000 "\t" $1 }' >facts
	for keys in 9000 20011; do
		seq 20000 | awk -v keys="$keys" '{ print $1 * 13 % keys "\ta" $1 "\tb" $1 }' >rows
		awk -F '\t' 'NR == FNR { v[$1, ++n[$1]] = $3; next } { for (i = 1; i <= n[$1]; i++) print $0 "\t" v[$1, i] }' \
			rows facts >expected
		ghash-query -k 1 -f 3 rows facts | cmp - expected
		GFILTERS_CHUNK=16K ghash-query -k 1 -f 3 --memory=128K --threads=3 - facts < <(gzip <rows) | cmp - expected
		ghash-query -k 1 rows facts | cut -f 1,2,4 | cmp - expected
		GFILTERS_CHUNK=16K ghash-query -k 1 -v --memory=64K rows facts |
			cmp - <(awk 'NR == FNR { seen[$1]; next } !($1 in seen)' rows facts)
	done
}

@test "a key that first repeats in the last row keeps both rows" {
	seq 20000 | awk '{ print $1 "\ta" } END { print "1\tb" }' >rows
	given '1\n'
	GFILTERS_CHUNK=4K prints '1\ta\n1\tb\n' ghash-query -k 1 rows
}

@test "each of -k and -K defaults to the other, and a type on either serves both" {
	printf 'id,w\n101,X\n' | gzip >t.csv.gz
	given 'id,v\n101.0,a\n5,b\n'
	for key in '-k id:num' '-K id:num' '-k id:num -K 1 -H' '-k id -K id:num' '-k id:num -K id:num'; do
		# shellcheck disable=SC2086
		prints 'id,v,w\n101.0,a,X\n5,b,\n' ghash-query -l $key t.csv.gz
	done
	refused 2 '*different types*' ghash-query -k id:num -K id:icase t.csv.gz
	refused 2 '--key must give 1 column*' ghash-query -k id,v -K id t.csv.gz
}

@test "without a key, whole rows are compared" {
	given 'a\nb\nc\n'
	prints 'a\nc\n' ghash-query -v <(printf 'b\n')
}

@test "tests and the options on bad rows leave the table's rows alone" {
	shop
	prints 'user\tn\tname\n8\t1\telm\n' ghash-query --where 'n<2' -f name -k user -K id users.csv orders.tsv
	echo short >>users.csv
	refused 1 'users.csv:6: *' ghash-query --bad-rows=skip -k user -K id users.csv orders.tsv
}

@test "options on how rows are written apply to both files" {
	printf 'title\n1 a\n2  b c\n' >left
	printf 'title\nx 2\ny 1\n' >right
	prints 'x 2 c\ny 1 -\n' ghash-query -w --skip=1 -k 2 -K 1 -f 3 left right
	printf '\1\2\3\4\5\6' >records
	prints '1\t2\t3\t3\n4\t5\t6\t6\n' ghash-query -b u8,u8,u8 -k 2 -f 3 --to=tsv records records
	printf 'a\0b\0' >nul
	ghash-query -z -s nul nul | cmp - nul
}

@test "--get and --dump take rows too" {
	shop
	prints '7,oak\n7,ash\n' ghash-query -K id -f name -e 7 users.csv
	prints 'name\noak\nash\nelm\nyew\n' ghash-query --csv -k id --columns=2 --dump users.csv
}

@test "what may be a failed or damaged table is not taken for rows" {
	echo a >in
	ghash-build -o t.ght in
	: >empty
	cp in rows.ght
	tail -c +2 t.ght >clipped
	gzip <t.ght >packed
	refused 1 'empty: *no bytes*' ghash-query -v empty in
	refused 1 '(stdin): *no bytes*' ghash-query -v - in
	refused 1 'rows.ght: this is not a table*' ghash-query -v rows.ght in
	refused 1 'clipped: *NUL*' ghash-query -v clipped in
	refused 1 'packed: *compressed*' ghash-query -v packed in
}

@test "a table goes first, and keeps its own key" {
	echo a >in
	ghash-build -o t.ght in
	refused 1 't.ght: *goes first*' ghash-query -k nothing in t.ght
	refused 1 '*goes first*' ghash-query t.ght in <(cat t.ght)
	refused 2 't.ght: --table-key applies only to rows*' ghash-query -K 1 t.ght in
	refused 2 't.ght: *ghash-build -k' ghash-query -k 1:num t.ght in
	refused 2 'in: --replace needs*' ghash-query --replace in in
	refused 1 'in: this is not a table*' ghash-query --verify in
	refused 1 'in: this is not a table*' ghash-query --info in
}

# Each message's advice is followed, on the input that drew it, and the result is checked.
# shellcheck disable=SC2016,SC2059,SC1003,SC1110,SC1112 # commands and formats are given as text
load helper

# given FORMAT: the input, as the file f. Its name says nothing of its dialect.
given() {
	printf -- "$1" >f
}

# draws COMMAND ADVICE: the command fails, or warns, with this text in its message.
draws() {
	drawn=$1
	said=$(eval "$1" 2>&1 >/dev/null) || (($? <= 2))
	[[ $said == *"$2"* ]] || { echo "$1 said: $said" && false; }
}

# gives COMMAND FORMAT: the command prints this, and nothing on standard error but a count of skipped rows.
gives() {
	eval "$1" >out 2>said || { echo "$1 said: $(<said)" && false; }
	printf -- "$2" | cmp - out || { echo "$1 gave: $(<out)" && false; }
	[[ ! -s said || $(<said) =~ ^[a-z-]+:\ skipped\ [0-9]+\ bad\ rows?$ ]] || { echo "$1 said: $(<said)" && false; }
}

# adding OPTIONS FORMAT: the last message has these options, and its command prints this with them.
adding() {
	[[ $said == *"$1"* ]] || { echo "$drawn said: $said" && false; }
	gives "$drawn $1" "$2"
}

# mended INPUT COMMAND OPTIONS FORMAT: all of that, and the message names none of the usual suspects in their place.
mended() {
	given "$1"
	draws "$2 f" "$3"
	[[ $said != *--ragged* && $said != *' -w'* && (${said/--no-quotes/} != *--quotes* || $3 == *--quotes*) ]] ||
		{ echo "$2 said: $said" && false; }
	adding "$3" "$4"
}

@test "spaces before quotes" {
	mended 'id, city, n\n1, "Bath, UK", 5\n' 'gtopk --csv -k n -f city' --skip-initial-space 'city\n"Bath, UK"\n'
	mended '1, "a, b", 5\n2, c, 6\n' 'gtopk --csv -k 1 -f 3' --skip-initial-space '6\n5\n'
	mended 'id, "n"\n1, 5\n' 'gtopk --csv -k n -f id' --skip-initial-space 'id\n1\n'
	mended 'id, "a, b"\n1, 5\n' 'gtopk --csv -k id -f id' --skip-initial-space 'id\n1\n'
	mended '1, "5"\n' 'gtopk --csv --sum 2' --skip-initial-space '5\n'
	mended 'k, v\n1, "a,"\n' 'gtopk --csv -k k -f v' --skip-initial-space 'v\n"a,"\n'
	mended 'k, v\n1, "a\nb"\n' 'gtopk --csv -k k -f v' --skip-initial-space 'v\n"a\nb"\n'
	mended 'k,v\n1, "a"\n2, a\n' 'gtopk -c -k v -f count' --skip-initial-space 'count\n2\n'
	mended '1\t "a"\n2\ta\n' 'gtopk -c -k 2 -f count' '--skip-initial-space --quotes' '2\n'
}

@test "backslashes" {
	mended 'id,t,n\n1,"6\\", oak",5\n' 'gtopk -k n -f n' --backslash 'n\n5\n'
	mended 'id,t,n\n2,a\\,b,4\n' 'gtopk -k n -f n' --backslash 'n\n4\n'
	mended 'id,t\n1,"6\\""\n' 'gtopk -k id --to=tsv' --backslash 'id\tt\n1\t6"\n'
	mended 'id,"6\\" x"\n1,2\n' 'gtopk -k id -f id' --backslash 'id\n1\n'
	mended 'a\\,b,c\n1,2\n' 'gtopk -k "a\,b" -f c' --backslash 'c\n2\n'
	mended '1\ta\t2\n2\ta\\\nb\t3\n' 'gtopk -k 3 -f 1' --backslash '2\n1\n'
	for chunk in 1 1K; do
		GFILTERS_CHUNK=$chunk mended '1\ta\n2\ta\\\nb\n' 'gtopk -k 1 -f 1' --backslash '2\n1\n'
	done
	mended '2024\\-01\\-31\n' 'gtopk -k 1:time --to=csv' --backslash '2024-01-31\n'
	given 'C:\\'
	draws 'gtopk -c --backslash f' 'drop --backslash'
	gives 'gtopk -c f' '1\tC:\\\n'
}

@test "delimiters" {
	mended '1::Up: Two::4\n' 'gtopk -k 3 -f 2' "-t '::'" 'Up: Two\n'
	mended '1::2\n3::4\n' 'gtopk --sum 2' "-t '::'" '6\n'
	mended 'a|2\na|4\n' 'gtopk -c -k 1' "-t '|'" '2|a\n'
	mended 'a b|2\n' 'gtopk --sum 2' "-t '|'" '2\n'
	mended '1||2\n' 'gtopk -n 1' "-t '||'" '1||2\n'
	mended 'k||v\na||1\n' 'gtopk -c -k v' "-t '||'" 'count||v\n1||1\n'
	mended 'k||v\na|b||1\n' 'gtopk -k v -f k' "-t '||'" 'k\na|b\n'
	mended 'k::v\na::1\n' 'gtopk -k v -f k' "-t '::'" 'k\na\n'
	mended 'k::v\na::1\n' 'gtopk -H -k 2 -f 1' "-t '::'" 'k\na\n'
	mended 'k~|~v\na~|~1\n' 'gtopk -k v -f k' "-t '~|~'" 'k\na\n'
	mended '1;a\n2;b\n' 'gtopk -n 1' "-t ';'" '2;b\n'
	mended '1,a\n2,b\n' 'gtopk -n 1' --csv '2,b\n'
	given 'a,b;c\n1,2;3\n'
	draws 'gtopk -H -k 2 f' 'name the delimiter with -t'
	gives "$drawn -t ';'" 'a,b;c\n1,2;3\n'
	given 'a 1\nb 2\n'
	draws 'gtopk -k 2 -n 1 f' 'the first row has no tab'
	adding -w 'b 2\n'
	given 'k v\nb 2\n'
	draws 'gtopk -k v f' 'if blanks separate the columns'
	adding -w 'k v\nb 2\n'
	printf 'a;1\n' >f.csv
	draws 'gtopk -k 2 f.csv' 'has a semicolon'
	adding "-t ';'" 'a;1\n'
}

@test "a row that is one field, or has empty ones, is no doubt once that is said" {
	gives 'echo "a|b" | gtopk -c -k 1 --tsv' '1\ta|b\n'
	gives 'echo "a|b" | gtopk -c' '1\ta|b\n'
	gives 'echo fe80::1 | gtopk -c -k 1' '1\tfe80::1\n'
	gives 'printf "k||v\na||1\n" | gtopk -k v -t "|"' 'k||v\na||1\n'
	gives 'printf "k||v|w\na||1|2\n" | gtopk -k v' 'k||v|w\na||1|2\n'
	given '::1 - - [x] 200\n'
	draws 'gtopk -k 5 f' ' -w'
}

@test "quotes" {
	mended 'k\tv\n"a"\t"1"\n' 'gtopk --sum v' --quotes 'sum_v\n1\n'
	mended 'k\t"v"\na\t1\n' 'gtopk --sum v' --quotes 'sum_v\n1\n'
	mended 'k,v\n"a"b,1\n' 'gtopk -k v' --no-quotes 'k,v\n"a"b,1\n'
	mended 'k,v\n"a,1\n' 'gtopk -k v' --no-quotes 'k,v\n"a,1\n'
	given 'k\tv\n"a\tb"\t1\n'
	draws 'gtopk --sum v f' 'if fields are quoted'
	adding --quotes 'sum_v\n1\n'
	given 'k,v\na,"1"\n'
	draws 'gtopk --no-quotes --sum v f' 'drop --no-quotes'
	gives 'gtopk --sum v f' 'sum_v\n1\n'
	given '"k"  "v"\n "a"  "1"\n'
	for command in 'gtopk -w --sum v f' 'gtopk -w -H --sum 2 f' 'gtopk -w --quotes --sum v f'; do
		draws "$command" "use -t ' ' --skip-initial-space in place of -w"
		gives "${command/-w/-t \' \' --skip-initial-space}" 'sum_v\n1\n'
	done
	given '"5"\n"10"\n'
	draws 'gtopk f' 'add --quotes with --tsv'
	gives 'gtopk --quotes --tsv f' '"10"\n"5"\n'
}

@test "the top of a file" {
	mended 'Sales,March\nk,v\na,1\n' 'gtopk -k v' --skip=1 'k,v\na,1\n'
	given 'Sales\nk,v\na,1\n'
	for header in -H ''; do
		draws "gtopk --csv $header -c -k 1 f" 'add --skip=N if the first N lines are a title'
	done
	gives 'gtopk --csv -H -c -k 1 --skip=1 f' 'count,k\n1,a\n'
	mended 'sep=;\nk;v\na;1\n' 'gtopk -H -k 2' --skip=1 'k;v\na;1\n'
	mended '# a note\n1\t2\n' 'gtopk -k 2' "--comment='#'" '1\t2\n'
	mended '# a note\n1,2\n' 'gtopk --csv -k 2' "--comment='#'" '1,2\n'
	mended '# a note\n1,2\n' 'gtopk --csv -c -k 1' "--comment='#'" '1,1\n'
	mended '# a note\nk,v\n1,2\n' 'gtopk --csv -H -c -k 1' "--comment='#'" 'count,k\n1,1\n'
	mended 'sep=,\n1,2\n' 'gtopk --csv -c -k 1' --skip=1 '1,1\n'
	mended '// a note\n{"v":1}\n' 'gtopk -k v' --skip=1 '{"v":1}\n'
	mended 'k\tv\na\t1\n' 'gtopk -k 2' -H 'k\tv\na\t1\n'
	mended 'a\tb\nr\t9\t1\nq\t2\t8\n' 'gtopk -k b -n 1' --row-names 'a\tb\nq\t2\t8\n'
	mended 'k,v\na,1,\n' 'gtopk -k v' --trailing-delimiter 'k,v\na,1\n'
	mended 'a,1,\nb,2\n' 'gtopk --csv -k 2' --trailing-delimiter 'b,2\na,1\n'
	given 'a\tb\n1\t2\n'
	draws 'gtopk --row-names -k b f' 'use -H in place of --row-names'
	gives 'gtopk -H -k b f' 'a\tb\n1\t2\n'
	given 'k,v\ra,1\rb,2\n'
	draws 'gtopk -k v f' "tr '\\r' '\\n'"
	gives "tr '\\r' '\\n' <f | gtopk -k v" 'k,v\nb,2\na,1\n'
}

@test "encodings" {
	mended '\xff\xfe5\0\n\0' gtopk --encoding=UTF-16 '5\n'
	mended '\xff\xfe\0\0005\0\0\0\n\0\0\0' gtopk --encoding=UTF-32 '5\n'
	mended '5\0\n\0' gtopk --encoding=UTF-16LE '5\n'
	mended '\0005\0\n' gtopk --encoding=UTF-16BE '5\n'
	mended 'v\0\n\0005\0\n\0' 'gtopk -k v' --encoding=UTF-16LE 'v\n5\n'
	mended '\0v\0\n\0005\0\n' 'gtopk -k v' --encoding=UTF-16BE 'v\n5\n'
	mended '5\0006\0' gtopk -z '6\0005\0'
	needs utf8proc
	mended '\xc9\n\xe9\n' 'gtopk -c -k 1:fold' --encoding=CP1252 '2\tÉ\n'
}

@test "rows of the wrong width or length" {
	given 'k,v\na,1\nb,2\nc,3,x\nd\n'
	draws 'gtopk -k v -n 1 f' 'the row has 3 fields'
	adding --bad-rows=skip 'k,v\nb,2\n'
	draws 'sed 4d f | gtopk -k k:str -n 2' 'the row has 1 field'
	adding --ragged 'k,v\nd\nb,2\n'
	draws 'gtopk -k v -n 1 --ragged f' 'column 2 is in use'
	adding --bad-rows=skip 'k,v\nc,3,x\n'
	draws 'gtopk -k v --max-bad=1 f' --rejects=FILE
	draws 'gtopk -k v --max-bad=1 --rejects=r f' 'see r'
	gives 'cat r' 'c,3,x\nd\n'
	draws 'gtopk -c -n 1 --max-record=4 f' 'raise --max-record'
	gives 'gtopk -c -n 1 --max-record=5 f' '1\tk,v\n'
	# The options on bad rows do not reach a table of rows.
	printf 'k\nb\n' >g
	draws 'ghash-query -k k --bad-rows=skip f g' 'ghash-build -m multivalue --bad-rows=skip -k KEY FILE | ghash-query - INPUT'
	gives 'ghash-build -m multivalue --bad-rows=skip -k k f | ghash-query - g' 'k\tv\nb\t2\n'
}

@test "marks in numbers" {
	sum='gtopk --tsv --sum 1'
	mended '1,5\n' "$sum" --decimal-comma '1,5\n'
	mended '1,500\n' "$sum" --thousands=, '1500\n'
	mended '1,234,567.5\n' "$sum" --thousands=, '1234567.5\n'
	mended "1'500\\n" "$sum" "--thousands=\"'\"" '1500\n'
	mended '1 500\n' "$sum" '--thousands=" "' '1500\n'
	mended '1’500\n' "$sum" --thousands=’ '1500\n'
	mended '1\302\240500\n' "$sum" "--thousands=\"\$(printf '\\302\\240')\"" '1500\n'
	mended '1\342\200\257500\n' "$sum" "--thousands=\"\$(printf '\\342\\200\\257')\"" '1500\n'
	given '1.234,5\n'
	draws "$sum f" 'add --decimal-comma and add --thousands=.'
	gives "$sum f --decimal-comma --thousands=." '1234,5\n'
	draws "$sum f --thousands=." 'see --decimal-comma'
	given '1\n1.5\n?\n'
	draws "$sum f --decimal-comma" 'drop --decimal-comma'
	draws "$sum f" 'name the value with --null'
	gives "$sum f --null='?'" '2.5\n'
}

# typed TYPE LOWER HIGHER: a key and a test are advised to take this type, under which the two are in this order.
typed() {
	printf 'k\n%s\n%s\n' "$2" "$3" >f
	draws 'gtopk --tsv -k k f' "the type :$1"
	gives "gtopk --tsv -k k:$1 f" "k\n$3\n$2\n"
}

@test "types of keys" {
	typed size 900K 1M
	typed money '$900' '$1,000'
	typed time '9 Jan 2024' '10 Jan 2024'
	typed dmy 31/01/2024 13/02/2024
	typed mdy 12/31/2023 01/13/2024
	typed ip 9.0.0.1 10.0.0.1
	typed version 1.9.0 1.10.0
	typed str Z a
	given '1706688359\n'
	draws 'gtopk -c -k 1:day f' ':epoch if it counts seconds'
	gives 'gtopk -c -k 1:epoch:day f' '1\t2024-01-31\n'
	given '1706688359000\n'
	draws 'gtopk -c -k 1:day f' ':epochms'
	gives 'gtopk -c -k 1:epochms:day f' '1\t2024-01-31\n'
	draws 'echo 45322 | gtopk -c -k 1:day' 'format the column as dates'
	given '1.5\n'
	draws 'gtopk -k 1:i32 f' 'the type :num'
	gives 'gtopk -k 1:num f' '1.5\n'
	given '12:30\n2024-01-31\n'
	draws 'gtopk -c -k 1:day f' 'lies in no day'
	adding --bad-rows=skip '1\t2024-01-31\n'
}

@test "tests and bounds" {
	tested() {
		given "k\n$3\n$4\n"
		draws "gpartition --tsv --where 'k>$2' f" "the type :$1"
		gives "gpartition --tsv --where 'k:$1>$2' f" "k\n$4\n"
	}
	tested size 1M 900K 2M
	tested ip 9.0.0.5 9.0.0.1 10.0.0.1
	tested version 1.9.5 1.9.0 1.10.0
	tested str m a z
	given 'k\n2024-01-30\n2024-02-01\n'
	draws 'gpartition --where "k>31/01/2024" f' 'write a date as 2024-01-31'
	gives 'gpartition --where "k>2024-01-31" f' 'k\n2024-02-01\n'
	draws 'gpartition --range 2024-01-31 -k k --tag f' 'give -k a type such as :str or :time'
	gives 'gpartition --range 2024-01-31 -k k:time --select 1 f' 'k\n2024-02-01\n'
	given 'a,b\tk\n=x\t5\ny\t2000\n'
	draws 'gpartition --where "k>1,200" f' 'write a number as -1200.5'
	gives 'gpartition --where "k>1200" -f k f' 'k\n2000\n'
	draws 'gpartition --where "k>1<9" f' 'repeat the option'
	gives 'gpartition --where "k>1" --where "k<9" -f k f' 'k\n5\n'
	draws 'gpartition --where "a,b=y" f' 'write \, for a comma'
	draws 'gpartition --where "a\,b==x" f' '\= starts such a value'
	gives 'gpartition --where "a\,b=\=x" -f k f' 'k\n5\n'
}

@test "doubts about a field" {
	given 'k\tv\n"a"\t1\na\t2\n'
	draws 'gtopk --sum v -k k f' 'starts and ends with a quote'
	adding --quotes 'sum_v\tk\n3\t"a"\n'
	adding --no-quotes 'sum_v\tk\n2\ta\n1\t"a"\n'
	given 'k;v\na;1.200\nb;950\n'
	draws 'gtopk -k v -n 1 -f k f' 'either of two numbers'
	adding '--decimal-comma --thousands=.' 'k\na\n'
	adding "-t ';'" 'k\nb\n'
	given 'v\n07\n7\n'
	draws 'gpartition --where v=7 f' 'the type :num to compare numbers, or :str to compare text'
	gives 'gpartition --where v:num=7 f' 'v\n07\n7\n'
	gives 'gpartition --where v:str=7 f' 'v\n7\n'
	given 't\n2024-03-01T09:30+01:00\n'
	draws 'gpartition --where "t>2024-03-01T09:00" f' "end the test's time in Z or an offset"
	adding --tz=Europe/Berlin 't\n2024-03-01T09:30+01:00\n'
	gives 'gpartition --where "t>2024-03-01T09:00Z" f' 't\n'
}

# means TEST ONE OTHER: the test is refused, and the two spellings in the message pass the rows with these IDs.
means() {
	local shown='; for one value, write (.*); for [a-z ]*, write (.*)' spellings
	draws "gpartition --where ${1@Q} f" 'for one value'
	[[ $said =~ $shown ]] || { echo "$1 said: $said" && false; }
	spellings=("${BASH_REMATCH[@]:1}")
	gives "gpartition ${spellings[0]} -f id f | tail -n +2 | tr -d '\n'" "$2"
	gives "gpartition ${spellings[1]} -f id f | tail -n +2 | tr -d '\n'" "$3"
}

@test "each spelling that a test may mean" {
	printf '%s\t%s\t%s\n' id v w a 'Lee, Jo' 1 b Lee 2 c Jo 3 d 'Lee and w>1' 4 e "'Lee','Jo'" 5 f '$x, "y" !z' 6 \
		g '!z' 7 h "it's, \"so\"" 8 >f
	means 'v=Lee, Jo' a bc
	means 'v!=Lee, Jo' bcdefgh adefgh
	means "v='Lee','Jo'" e bc
	means 'v=$x, "y" !z' f ''
	means "v=it's, \"so\"" h ''
	means 'v=Lee and w>1' d b
	means 'v:str>Lee&&w<5 AND id!=a' ah d
	means 'v=Lee or w>6' '' bgh
	means 'v=Lee||v=Jo && w>3' '' b
	draws 'gpartition --where "v=Lee\\" f' 'write \\ for one'
	gives "gpartition --where 'v=Lee\\\\' f" 'id\tv\tw\n'
}

@test "the pattern for a list after ^= or *=" {
	needs pcre2
	given 'id\tv\na\tLee, Jo\nb\tJo\nc\t$x, y\nd\tLe,J!\n'
	means 'v^=Le,J' d abd
	means 'v*=$x,!' '' cd
}

@test "the --if for another column's name, or for either of two tests, spells any name" {
	given 'id,v,Unit Price,2024,true,Null,in,length\na,1,1,2,2,2,2,2\nb,2,1,2,2,2,2,2\nc,true,1,2,2,2,2,2\n'
	means 'v=Unit Price' '' a
	means 'v!=2024' abc ac
	means v=true c b
	for name in Null in length; do
		means "v=$name" '' b
	done
	means 'Unit Price<in' abc abc
	means 'true=1 or v=true' '' c
}

# withholds TEXT INPUT COMMAND: the command has a message on this input, without the text.
withholds() {
	given "$2"
	draws "$3 f" ': '
	[[ $said != *"$1"* ]] || { echo "$3 said: $said" && false; }
}

@test "advice that would misread the input is withheld" {
	withholds --ragged 'k,v\na,1\nb,1,200\n' 'gtopk --sum v'
	withholds --ragged 'k\tv\na\t1\n"b\tc"\t2\n' 'gtopk --sum v'
	for field in 1,5 -2,56 1,2345 '1 50' 1.234,5,6; do
		withholds --thousands "$field\n" 'gtopk --tsv --sum 1'
	done
	for command in gtopk 'gtopk -w --sum 1' 'gtopk --tsv --sum 1'; do
		withholds --decimal-comma '0.1, 0.2\n' "$command"
		withholds --decimal-comma '1, 200\n' "$command"
	done
	withholds :size '250m\n' gtopk
	withholds :size '250m\n' 'gpartition --where "1>100m"'
	for count in 315532799 4133980800 315532799000 123456789012345; do
		withholds :epoch "$count\n" 'gtopk -c -k 1:day'
	done
	withholds --backslash 'k,v,n\nC:\\temp\\,b,1,2\n' 'gtopk -k n'
	withholds --backslash '2024\\-01\\-31\tC:\\new\n' 'gtopk -k 1:time'
	for line in 'Jun 14 15:16:01 host up' 'INFO 2024-03-01 up' '[2024-03-01 08:00] up' 'level=info\tts=2024-03-01T08:00Z' \
		'192.0.2.1 - - [01/Mar/2024:08:00:00 +0000] "GET / HTTP/1.1" 200 5'; do
		withholds ' -H' "$line\n" gtopk
	done
	withholds --bad-rows 'k,v\na,?\n' 'gtopk --sum v'
	withholds --bad-rows 'k,v\na,1,\n' 'gtopk --sum v'
	withholds --bad-rows 'k,v\na,b\n' 'gtopk -g k'
}

@test "but is given where it fits" {
	mended 'name\t2024-03-01\n5\t1\n' 'gtopk --sum 1' -H 'sum_name\n5\n'
	mended 'k,v\na,1\nb,?\n' 'gtopk --sum v' --bad-rows=skip 'sum_v\n1\n'
	GFILTERS_CHUNK=1 mended 'k,v\na,1\nb,?\n' 'gtopk --sum v' --bad-rows=skip 'sum_v\n1\n'
	for unit in 315532800:epoch 315532800000:epochms 315532800000000:epochus 315532800000000000:epochns; do
		given "${unit%:*}\n"
		draws 'gtopk -c -k 1:day f' "the type :${unit#*:} if"
		gives "gtopk -c -k 1:${unit#*:}:day f" '1\t1980-01-01\n'
	done
}

@test "a message escapes what a terminal would obey, and no other text" {
	local raw=$'\e\xc2\x9b\x9b\xe2\x80\xae\xe2\x81\xa6é€' shown='\x1b\xc2\x9b\x9b\xe2\x80\xae\xe2\x81\xa6é€'
	printf '%s\n' "$raw" >"$raw"
	draws 'gtopk "$raw"' "$shown:1: '$shown'"
	for command in 'gtopk "no$raw"' 'gtopk -k "no$raw" "$raw"' 'gtopk -n "$raw"' 'gtopk "--$raw"' \
		'gtopk -c -o "$raw/x" "$raw"' 'gtopk --where "$raw, x=1, 2"'; do
		draws "$command" "$shown"
		[[ $said != *[$'\e\x9b\xae']* ]]
	done
}

@test "names of columns" {
	given '2024,a:b,x,x\n1,2,3,4\n'
	draws 'gtopk -H -k 2024 f' "write '\\2024'"
	gives "gtopk -k '\\2024' -f 1 f" '2024\n1\n'
	draws 'gtopk -k a:b f' 'write \: for a colon'
	gives "gtopk -k 'a\\:b' -f 2 f" 'a:b\n2\n'
	draws 'gtopk -k x f' 'by its number'
	draws 'gtopk -k 4n f' 'write -k 2:num for -k2n'
	gives 'gtopk -H -k 4:num -f 4 f' 'x\n4\n'
}

@test "gtopk" {
	given 'user,n\nann,1\nbob,2\nann,3\n'
	draws 'gtopk -n 1 -g user f' 'ghash-build --print=new -k GROUP'
	gives 'ghash-build --print=new -k user f' 'user,n\nann,1\nbob,2\n'
	gives 'gtopk -n 1 -g user -k n f' 'user,n\nann,3\nbob,2\n'
	draws 'gtopk --sum n -g user f' 'name the column with -k'
	gives 'gtopk --sum n -k user f' 'sum_n,user\n4,ann\n2,bob\n'
	given '\xff\xff\xff\xff\xff\xff\xff\xff\1\0\0\0\0\0\0\0'
	draws 'gtopk -b u64 --sum 1 f' 'pipe the records through gpartition --to=tsv'
	gives 'gpartition -b u64 --to=tsv f | gtopk --sum 1' '18446744073709551616\n'
}

@test "ghash-build" {
	given 'k,v\na,1\na,2\n'
	draws 'ghash-build -k k f' '--duplicates=first or last, or all with -m multivalue'
	gives 'ghash-build -k k --duplicates=last f | ghash-query --dump -' 'k,v\na,2\n'
	gives 'ghash-build -k k -m multivalue -o t.ght f && ghash-query --dump t.ght' 'k,v\na,1\na,2\n'
	draws 'ghash-build --extend t.ght -k v f' 'leave it out'
	gives 'ghash-build --extend t.ght f | ghash-query --get a -' 'a,1\na,2\na,1\na,2\n'
	draws 'ghash-build -k v --columns v f' "--fields chooses a table's columns"
	gives 'ghash-build -k v --fields k f | ghash-query --get 2 -' 'a,2\n'
	draws 'ghash-build -m compacting --each f' 'add --key'
	draws 'ghash-build -m compacting --each -k k,v:num f' 'give them all one type'
	gives 'ghash-build -m compacting --each -k k,v f | ghash-query --replace - f' 'k,v\n0,1\n0,2\n'
	draws 'ghash-build -o t.ght /dev/null' --allow-empty
	gives 'ghash-build -o t.ght --allow-empty /dev/null && ghash-query -v t.ght f' 'k,v\na,1\na,2\n'
}

@test "ghash-query" {
	printf 'id,w\n101,"a\tb"\n' >rows
	ghash-build -k id -o t.ght rows
	given 'id,v\n101.0,x\n'
	draws 'ghash-query t.ght f' 'build the table with the type :num'
	gives 'ghash-query -k id:str t.ght f' 'id,v,w\n'
	draws 'ghash-query -k id:num t.ght f' 'give them to ghash-build -k'
	gives 'ghash-build -k id:num rows | ghash-query - f' 'id,v,w\n101.0,x,"a\tb"\n'
	given 'id,v\n101 ,x\n'
	draws 'ghash-query t.ght f' 'build the table with the type :trim'
	gives 'ghash-build -k id:trim rows | ghash-query - f' 'id,v,w\n101 ,x,"a\tb"\n'
	given 'id\n101\n'
	draws 'ghash-query t.ght f' 'cannot hold'
	adding --to=csv 'id,w\n101,"a\tb"\n'
	draws 'ghash-query -k id f t.ght' 'the table goes first'
	draws 'gtopk t.ght' '--dump prints the rows'
	draws 'ghash-query -K id t.ght f' 'leave it out'
	draws 'ghash-query -k id:num -K id:trim rows f' 'give the type once'
	gives 'ghash-query -s -k id:num -K id rows f' 'id\n101\n'
	draws 'ghash-query --replace -k id rows f' 'ghash-build -m compacting'
	ghash-build -m compacting -k id -o ids.ght rows
	gives 'ghash-query --replace ids.ght f' 'id\n0\n'
	given 'x\t0\n'
	draws 'ghash-query --decode ids.ght f' '-k names the column that has them'
	[[ $said != *:str* ]]
	gives 'ghash-query --decode -k 2 ids.ght f' 'x\t0\t101\n'
}

@test "binary tables" {
	given '\145\2'
	echo 101 | ghash-build -k 1 -o text.ght
	draws 'ghash-query -b u8,u8 text.ght f' 'pipe them through gpartition --to=tsv'
	gives 'gpartition -b u8,u8 --to=tsv f | ghash-query text.ght' '101\t2\n'
	ghash-build -b u8,u8 -o t.ght f
	draws 'echo 101 | ghash-query t.ght' 'build the table with -k'
	draws 'ghash-query --get 101 t.ght' 'build the table with -k'
	ghash-build -b u8,u8 -k 1 -o t.ght f
	gives 'ghash-query --get 101 --to=tsv t.ght' '101\t2\n'
	draws 'printf "101\n2024-01-31\n" | ghash-query t.ght' 'is not a number'
	[[ $said != *'the type'* ]]
	adding --bad-rows=skip '101\t2\n'
}

@test "gpartition" {
	given 'k,v\na,1\nb,2\n'
	draws 'gpartition --where v=1 --gzip f' 'leave it out, and name the output -o FILE.gz'
	gives 'gpartition --where v=1 -o o.gz f && gzip -dc o.gz' 'k,v\na,1\n'
	draws 'gpartition -k k f' 'use one such as --hash=N or --by-value'
	draws 'gpartition -k k --by-value f' 'add -o DIR'
	draws 'gpartition -k k --by-value -o d --max-parts=1 f' 'raise it'
	draws 'gpartition -k k --by-value -o d --rejects=d/r f' 'name a file beside it'
	gives 'gpartition -k k --by-value -o d --max-parts=2 --rejects=r f && cat d/b.csv' 'k,v\nb,2\n'
	draws 'gpartition -k k --by-value -o d f' 'not empty'
	adding --append ''
	gives 'cat d/b.csv' 'k,v\nb,2\nb,2\n'
	touch d/mine
	draws 'gpartition -k v --by-value -o d --force f' 'move it away'
	mv d/mine .
	draws 'gpartition -k v --by-value -o d --append f' 'name another directory'
	gives 'gpartition -k v --by-value -o d --force f && ls d' '1.csv\n2.csv\n'
	draws 'gpartition -k k,v --by-value --hive -o e f' 'every column is a key'
	adding --keep-keys ''
	gives 'cat e/k=a/v=1/*' 'k,v\na,1\n'
	draws 'gpartition -k k --by-value --hive --columns v,k -o g f' "names the key 'k'"
	adding --keep-keys ''
	gives 'cat g/k=a/*' 'v,k\n1,a\n'
	draws 'gpartition -k k --by-value --hive --columns !k -o h g' "names the key 'k'"
	adding --keep-keys ''
	gives 'cat h/k=a/*' 'v\n1\n'
}

@test "outputs" {
	given 'k,v\na,1\n'
	draws 'gtopk -k v -o o.json f' 'name it .jsonl'
	adding --to=jsonl ''
	gives 'gtopk -k v -o o.jsonl f && cat o.json o.jsonl' '{"k":"a","v":"1"}\n{"k":"a","v":"1"}\n'
	draws 'gtopk -k v -o o.zip f' 'name it .gz'
	gives 'gtopk -k v -o o.gz f && gzip -dc o.gz' 'k,v\na,1\n'
	ghash-build -k k -o t.ght f
	draws 'ghash-query t.ght f >>f' 'use -o'
	gives 'ghash-query -o f t.ght f && cat f' 'k,v,v_2\na,1,1\n'
	given '1::a:\n'
	draws 'gtopk -t :: --rank f' 'would run into the delimiter'
	adding --to=csv '1,a:,1\n'
}

@test "the command that pipes an archive in is run as it stands" {
	given '5\n'
	tar -cf a.tar f
	gzip -k a.tar
	gzip <f | gzip >twice.gz
	for file in a.tar a.tar.gz twice.gz; do
		draws "gtopk $file" 'pipe it in with: '
		gives "${said#*pipe it in with: } | gtopk" '5\n'
	done
}

@test "matrices" {
	split='gpartition --matrix NONE --force -o d'
	for advice in "# a note\n1\t2\n=--comment='#'=1\t2\n" "1::2::3\n=-t '::'=1::2::3\n" '1 2\n=-w=1 2\n'; do
		given "${advice%%=*}"
		options=${advice#*=}
		draws "$split f" "${options%=*}"
		gives "$drawn ${options%=*} && gpartition --merge d" "${advice##*=}"
	done
	given '# nodes\n1 2 1\n# end\n'
	for options in -w '--cells --shape=2x2'; do
		draws "$split $options f" "add --comment='#'"
		gives "$drawn --comment='#' && gpartition --merge d" '1 2 1\n'
	done
	given 'i,j\n1,2\n'
	draws "$split --cells f" 'add --shape=ROWSxCOLUMNS'
	draws "$split --cells --shape=2x2 f" '-H passes a header, and --csv or -t gives a delimiter'
	draws "$split --cells --shape=1x1 -H f" '--shape gives the shape'
	gives "$split --cells --shape=2x2 -H --csv f && cat d/1.ijv" '1 2 1\n'
	given '1\n2\n'
	draws 'gpartition --matrix ROW_WISE --max-parts=1 -o e f' 'raise --max-parts'
	gives 'gpartition --matrix ROW_WISE --max-parts=2 -o e f && cat e/2.tsv' '2\n'
}

@test "better advice leaves a semicolon in the quoted field alone" {
	run -1 gtopk --tsv -k 1:num <<<'{"a":"x; y"}'
	[[ $output == *"'{\"a\":\"x; y\"}' in column 1 is not a number; the row looks like JSON: "* ]]
}

@test "a repeated header is no good row, wherever the chunks end" {
	printf '%s\r\n' a,b a,b '' x,1E >f
	for size in 1 65536; do
		GFILTERS_CHUNK=$size run -1 gtopk -k b f
		[[ $output == *"f:4: '1E'"* && $output != *--bad-rows* ]]
	done
}

# Columns, and the types of text keys.
load helper
load oracle/expect

# rises KEY [OPTION...] -- VALUE...: each value ranks above the one before it.
rises() {
	local -a options=()
	while [[ $1 != -- ]]; do options+=("$1") && shift; done
	shift
	printf '%s\tx\n' "$@" >rising
	gtopk -n all --nulls=drop -k "${options[@]}" rising | tac | diff rising -
}

# same KEY VALUE...: the values are one key, and it is not null.
same() {
	printf '%s\tx\n' "${@:2}" >equal
	prints "$(($# - 1))\\t$2\\n" gtopk -c -k "$1" equal
	gtopk -n all --nulls=drop -k "$1" equal | diff equal -
}

# refuses KEY VALUE...: each value makes a bad row.
refuses() {
	printf '%s\tx\n' "${@:2}" >refused
	fails 1 "every row is bad ($(($# - 1)) of *" gtopk -k "$1" --rejects=bad refused
	cmp refused bad
}

@test "columns are numbers, ranges and names, in lists or in repeated -k" {
	put f 'a,b,c,d\n1,2,3,4\n'
	prints 'count,d,b,c,a\n1,4,2,3,1\n' gtopk -c -k d,2-3 --key=1 f
}

@test "a range gives its words to each of its columns" {
	prints '1,1\n1,02\n2,0\n' gtopk --csv -k 1-2:num:asc <<<$'2,0\n1,02\n1,1'
}

@test "a backslash makes a comma, a colon or a leading digit part of a name" {
	put f 'a,b\tc:d\t2024\te\\f\t1-2\n1\t2\t3\t4\t5\n'
	prints 'count\ta,b\tc:d\t2024\te\\f\t1-2\n1\t1\t2\t3\t4\t5\n' gtopk -c -k 'a\,b,c\:d,\2024,e\\f,1\-2' f
	fails 1 "f:1: *no column 2024*'\\\\2024'*" gtopk -H -k 2024 f
}

@test "a name matches exactly, or else ignoring case and spaces, but never two columns" {
	put f 'id,ID, Total ,x,x\n1,2,3,4,5\n'
	prints 'count,ID,id, Total \n1,2,1,3\n' gtopk -c -k ID,id,total f
	fails 1 "f:1: 2 columns are named 'Id'*" gtopk -k Id f
	fails 1 "f:1: 2 columns are named 'x'*" gtopk -k x f
}

@test "a column that the input lacks is status 1, and the names that exist are listed" {
	put f 'city,n\nOslo,1\n'
	fails 1 "f:1: *'town'*'city', 'n'" gtopk -k n -g town -o out f
	fails 1 'f:1: *no column 3*' gtopk -H -k 2-3 --bad-rows=skip -o out f
	only_files f
}

@test "a key in sort's syntax gets a hint" {
	for key in 2nr 2,2n 1.3; do
		fails 1 "*sort's syntax*" gtopk -k "$key" <<<$'a\t1\nb\t2'
	done
}

@test "a list of columns that cannot be read is status 2" {
	for key in '' 0 3-2 '1,' ,1 :num 1: 1:float 1:num:time 1:icase:num 1:asc:desc 1:dmy:mdy "a\\" 99999999999; do
		fails 2 '--key: *' gtopk -k "$key" </dev/null
	done
}

@test "str compares bytes, without quoting, and has no nulls" {
	rises 1:str -- '' ' a' 10 9 B NA a 'a ' aaaaaaa aaaaaaa0 é
	prints '2,"a""b"\n1,1\n1,1.0\n1,NA\n1,\n' gtopk --csv -c -k 1 <<<$'1,\n"a""b",\n1.0,\na"b,\nNA,\n,x'
}

@test "icase ignores ASCII case, trim ignores blanks at both ends, and they combine" {
	same 1:icase Ann ANN ann
	rises 1:icase -- a B c É é
	same 1:trim:icase ' a B' 'A b  '
	prints '2,"\ta "\n1,A\n1,a a\n' gtopk --csv -c -k 1:trim <<<$'"\ta "\nA\na\na a'
}

@test "num compares exact values of any length" {
	rises 1 -- -Infinity -1e999999999 -9007199254740993 -9007199254740992 -1.5 -1e-999999999 0 1e-400 +.5 \
		0.99999999999999999999999999 1 2. 1e1 340282366920938463463374607431768211456 \
		340282366920938463463374607431768211457 1e999999999 inf
}

@test "num gives one key to every spelling of a value" {
	same 1:num 1500 1500.00 +01500 1.5e3 15000E-1 ' 1500. '
	same 1:num 0 -0 .0 0e99
	same 1:num inf +Infinity INF
}

@test "num refuses all else" {
	refuses 1 1,5 '1 000' 12abc 0x1F 1e 1e1234567890 . + --1 1.2.3 5- '(5)' 5% €5 infinite 1K
}

@test "size reads suffixes as powers of 1024" {
	rises 1:size -- -1K 0 1023B 1K 1025 999M 1.0G 1.1GiB 2TB 1P
	same 1:size 1.5K 1536 1536B 1.5KB 1.5KiB 1.5k '1.5 K'
	refuses 1:size K 1X 1KK 1iB
}

@test "time orders times of day, and then all dates, to the nanosecond" {
	rises 1:time -- 00:00 09:30:00.5 23:59:59-23:00 0000-01-01T00:00+23:00 0000-02-29 0001-01-01 \
		'1969-12-31 23:59:59.999999999' 1970/01/01 1970-01-01T00:00:00.000000001 2262-04-12 9999-12-31T23:59:59Z
}

@test "time gives one key to a moment in any zone" {
	same 1:time 2025-01-01 '2025/01/01 00:00' 2025-01-01T00:00:00.000Z '2025-01-01 00:00:00 UTC' \
		2025-01-01T01:00+01 2025-01-01T05:45+0545 2024-12-31T16:00:00-08:00
}

@test "time refuses dates that do not exist, and those that could be misread" {
	refuses 1:time 2023-02-29 1900-02-29 2024-04-31 2024-13-01 2024-01/31 24:00 12:60 12:00:61 2024-01-31T \
		01/02/2024 24-01-31 240131 '2024-01-31 13:04 PM' '2024-01-31 10:00 CET' 2024-01-31T10:00+1 10000-01-01
}

@test "dmy and mdy say whether the day or the month is first" {
	rises 1:dmy -- 31.12.2023 2/1/2024 '02-01-2024 00:01' 1.2.2024
	rises 1:mdy -- 12/31/2023 1/2/2024 '01/02/2024 00:01' 2/1/2024
	refuses 1:dmy 1/13/2024 1/2/24 30.02.2024
	refuses 1:mdy 13/1/2024 1/2/24
}

@test "i32 and i64 take whole numbers that fit" {
	rises 1:i32 -- -2147483648 -1 007 2147483647
	refuses 1:i32 -2147483649 2147483648 0.5 inf
	rises 1:i64 -- -9223372036854775808 2147483648 9223372036854775807
	refuses 1:i64 -9223372036854775809 9223372036854775808 18446744073709551617
}

@test "the null words are one null key in every number and time type" {
	printf '%s\tx\n' '' ' ' - NA n/a ' NaN ' Null NONE '\N' >f
	for type in num size time dmy mdy i32 i64; do
		prints '9\t\n' gtopk -c -k "1:$type" f
		prints '' gtopk --nulls=drop -k "1:$type" f
	done
}

@test "--null adds nulls to number and time keys, in any case" {
	prints '-5\n3\n-999\nMissing\nNA\n' gtopk -a --null=-999 --null=missing <<<$'-999\nMissing\n3\nNA\n-5'
	prints '2\t0000-00-00\n' gtopk -c -k 1:time --null=0000-00-00 --tsv <<<$'0000-00-00\nNULL'
}

@test "--null makes text null too, by its exact bytes, and nulls equal each other" {
	put f.csv 'z,1\n"?",2\na,3\n,4\nZ,5\n'
	prints 'a,3\nZ,5\n,4\nz,1\n"?",2\n' gtopk -k 1:str --null=z --null='?' f.csv
	prints '2,z\n1,a\n1,\n1,Z\n' gtopk -c -k 1 --null=z --null='?' f.csv
}

@test "--decimal-comma and --thousands say how the data writes numbers" {
	rises 1 --decimal-comma -- -0,5 ,25 1,25 1,5 2
	rises 1 --decimal-comma --thousands=. -- 1,234 999 1.234 1.234,5 1.000.000
	rises 1 --thousands=, -- 1.234 1,234 12,34,567.5
	rises 1:size --thousands=' ' -- '0.000 1' 1K '1 025'
	fails 1 '(stdin):1: *--decimal-comma*' gtopk --decimal-comma <<<1.5
	fails 1 '(stdin):1: *' gtopk --thousands=, <<<1.234,5
}

@test "the message for a bad value suggests what would read it" {
	while IFS='|' read -r key value advice; do
		fails 1 "(stdin):2: '$value' in column 1 is not *$advice*" gtopk -k "$key" <<<$'NA\tx\n'"$value"$'\tx'
		never_said -H
	done <<-'EOF'
		1|2,5|--decimal-comma
		1|1,234.50|--thousands=,
		1|1.234,50|--decimal-comma*--thousands=.
		1|1 234|--thousands=" "
		1|2024-01-31|:time
		1|31.01.2024|:dmy
		1:time|1/31/2024|:mdy
		1:time|1/2/2024|:dmy*:mdy
		1|4.0K|:size
		1:i32|2.5|:num
		1|pear|:str
		1|10.0.0.1|:ip
	EOF
}

@test "a bad value on the first line suggests -H, and one in a plain line the delimiter" {
	fails 1 '(stdin):1: *-H*' gtopk -k 2 <<<$'name\tscore\nx\t1'
	fails 1 '(stdin):1: *--csv*' gtopk <<<$'1,pear\n2,fig'
}

@test "keys of several columns are compared column by column" {
	prints '2,a,bc\n1,ab,c\n1,"a,b",c\n1,a,"b,c"\n' gtopk --csv -c -k 1,2 <<<$'ab,c\na,bc\n"a,b",c\na,"b,c"\n"a",bc'
	prints 'ab,a\na,z\n' gtopk --csv -k 1-2:str <<<$'a,z\nab,a'
}

@test "without -k a hashed key is the row's bytes, quotes included" {
	put f.csv 'a,1\r\n"a",1\na,1'
	prints '2,a,1\r\n1,"a",1\n' gtopk -c f.csv
}

@test "--null changes only the keys and numbers that it spells" {
	put f.csv 'NA,1\n"NA",.\nNB,-\n?,2.5\n!,-3\n"""",7\n,1\n'
	prints '3,NA\n1,NB\n1,!\n1,""""\n1,\n' gtopk --csv --no-header --null NA --null '?' -c -k 1 f.csv
	prints '2,NA\n2,?\n' gtopk --csv --no-header --null '"' --null '?' -c -n 2 -k 1 f.csv
	prints '7\n2.5\n1\n1\n-3\n.\n-\n' gtopk --csv --no-header --null . -n all -k 2 --columns 2 f.csv
	prints '2.5\n1\n1\n-3\n.\n-\n7\n' gtopk --csv --no-header --null . --null 7 -n all -k 2 --columns 2 f.csv
	prints '3\t1\n1\t2\n' gtopk --null 1 --null x -c -k 1:i64 <<<$'1\n2\nx\n1'
}

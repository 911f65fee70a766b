# --to=table and --to=bars.
load helper
load oracle/expect

# on_screen COLUMNS COMMAND: what a terminal of that width shows.
on_screen() {
	LC_ALL=C.UTF-8 python3 -B "$ROOT/tests/terminal.py" "$1" '' "$2"
}

@test "random rows are lined up as a model has it, with and without bars" {
	python3 -B "$ROOT/tests/models/shown.py" tables
}

@test "numbers and nulls go to the right with their names, and no line ends in a space" {
	put f.csv 'name,amount,note\nAna,NA,x \n"Jo, jr",-1.5e3,\n'
	prints 'name    amount  note\n------  ------  ----\nAna         NA  x\nJo, jr  -1.5e3\n' gpartition -H --to=table f.csv
	prints 'Ana         NA  x\nJo, jr  -1.5e3\n' gpartition -H --to=table --omit-header f.csv
	prints 'name  amount  note\n----  ------  ----\n' gpartition --where name=x --to=table f.csv
	prints '' gpartition --to=table </dev/null
}

@test "widths are in cells, where utf8proc is there, and otherwise in characters" {
	local expected='a    b\n---  -\n東京   x\ne\xcc\x81   x\nabc  x\n'
	if python3 -c 'import ctypes.util; assert ctypes.util.find_library("utf8proc")'; then
		expected='a     b\n----  -\n東京  x\ne\xcc\x81     x\nabc   x\n'
	fi
	printf 'a,b\n東京,x\ne\xcc\x81,x\nabc,x\n' | prints "$expected" gpartition -H --to=table
}

@test "control characters, overrides and stray bytes are escaped, in names too" {
	printf '"a\033"\n"\t\r\n\0\37\177"\n\xc2\x9b\xe2\x80\xae\xff\n' >f.csv
	prints 'a\\x1b\n------------------\n\\t\\r\\n\\x00\\x1f\\x7f\n\\u009b\\u202e\\xff\n' gpartition --csv -H --to=table f.csv
}

@test "the first 1000 rows decide, and a later value is printed whole" {
	{ seq -f %g,x 999 && echo 1000,x && echo longer,y; } | GFILTERS_CHUNK=1K gpartition --csv --to=table >out
	holds <(sed -n '1p; 1000,$p' out) '   1  x\n1000  x\nlonger  y\n'
}

@test "whole rows of JSON show the members of the first 1000" {
	prints 'a  g        b\n-  -------  ---\n1  {"x":1}\n            x\\n\n' gpartition --to=table <<<$'{"a":1,"g":{"x":1}}\n{"b":"x\\n","a":null}'
	{ seq -f '{"a":%g}' 1000 && echo '{"b":2,"a":1}'; } | gpartition --to=table >out
	holds <(sed -n '1p; $p' out) '   a\n   1\n'
	prints 'b  rank\n-  ----\n2     1\n' gtopk -k a --rank -f '!a' --to=table <<<'{"a":1,"b":2}'
	ghash-build --print=new --to=table -o t.ght <<<'{"a":1}'
	ghash-query --info t.ght | grep -qx 'dialect.lines'
}

@test "every command prints a table, from any format" {
	local table='k   v\n-  --\na  55\n'
	put f.csv 'k,v\r\na,55\r\n'
	ghash-build -k k -o t.ght f.csv
	prints "$table" gtopk -k v --to=table f.csv
	prints "$table" ghash-build --print=new -k k --to=table f.csv
	prints "$table" ghash-query --dump --to=table t.ght
	prints 'k   v\n-  --\na  55\nb\n' ghash-query -l --to=table t.ght <<<$'k\na\nb'
	printf a7 | prints "$table" gpartition -b k:b1,v:u8 --to=table
	gpartition -H --to=table -o o.csv.gz f.csv && holds <(gzip -dc o.csv.gz) "$table"
}

@test "bars show the first total or else the first key, whether or not it is printed" {
	local full=████████████████████████████████████████
	put f.csv 'k,v\na,320\nb,9\nc,0.9\nd,-5\ne,\n'
	prints "k\n-\na  $full\nb  █▏\nc\nd\ne\n" gtopk --sum v --count -k k -f k --to=bars f.csv
	prints "k\n-\nd\nc\nb  █▏\na  $full\ne\n" gtopk -k v:asc -f k --to=bars f.csv
	prints "2K  $full\n1K  ████████████████████\n" gtopk -k 1:size --to=bars <<<$'1K\n2K'
	prints '0\n' gtopk --to=bars <<<0
}

@test "rows are the same whatever their line ends" {
	local end full=████████████████████████████████████████ half=████████████████████
	# As 18 digits, each number's lowest byte is a LF.
	local big=200000000000000010 small=100000000000000010
	for end in '\n' '\r\n' '\r\r\n' '\r'; do
		put f.csv "k,v${end}a,$big${end}b,$small$end"
		put f.jsonl "{\"k\":\"a\",\"v\":$big}$end{\"k\":\"b\",\"v\":$small}$end"
		for file in f.csv f.jsonl; do
			prints "a  $big\nb  $small\n" gpartition --to=table --omit-header "$file"
			prints "a  $big\nb  $small\n" ghash-build --print=new -k k --to=table --omit-header "$file"
			prints "a  $big\nb  $small\n" ghash-query -s -k k --to=table --omit-header "$file" "$file"
			prints "a  $big  $full\nb  $small  $half\n" gtopk -k v --to=bars --omit-header "$file"
			prints "a  $full\nb  $half\n" gtopk --sum v -k k -f k --to=bars --omit-header "$file"
		done
	done
}

@test "a CR or a NUL stays in its cell, also where the input has the unit separator and backslashes" {
	put f 'a\rb\x1f2\nc\0d\x1f1\n'
	prints 'a\\rb    2\nc\\x00d  1\n' gpartition --no-header --no-quotes --backslash -t $'\x1f' --to=table f
}

@test "the longest bar may come after any number of rows" {
	seq -f '%0100g' 40000 | gtopk -k 1:asc -n all --to=bars >out
	[[ $(wc -l <out) == 40000 && $(sed -n '20000s/█/#/gp' out) == *'20000  ####################' ]]
}

@test "on a terminal a long line is cut, and the longest bar fills its line" {
	put f.csv 'n,note\n8,abcdefghijklmnopqrstuvwxyz\n1,short\n'
	[[ $(on_screen 12 'gpartition -H --to=table f.csv') == $'n  note\n-  --------…\n8  abcdefgh…\n1  short' ]]
	[[ $(on_screen 11 'gtopk -k n -f n --to=bars f.csv') == $'n\n-\n8  ████████\n1  █' ]]
	[[ $(on_screen 16 'gtopk -k n --to=bars f.csv') == $'n  note\n-  ------…\n8  abcdef…  ████\n1  short    ▌' ]]
	[[ $(on_screen 12 'gpartition -H --to=table f.csv | cat') == *abcdefghijklmnopqrstuvwxyz* ]]
}

@test "after the measured rows, a wider one is cut only if it and its bar do not fit the terminal" {
	{ echo 8,a; seq -f 4,%.0f 999 | cut -c-3; printf '%s\n' 2,abcdef 1,abcdefghijklmnopqrstuvwxyz 0,abcdefghijk; } >f
	[[ $(on_screen 14 'gtopk --csv -k 1 -n all --to=bars f' | tail -n 3) == \
		$'2  abcdef  ██\n1  abcdefg…  █\n0  abcdefghijk' ]]
}

@test "tables do not go into parts, and only gtopk has bars" {
	fails 2 '--to=table *--tag*' gpartition --hash=2 --to=table -o d <<<1
	fails 2 '--to=table *' gpartition --hash=2 --to=table --filter=cat <<<1
	fails 2 '--to=bars *--to=table' gpartition --to=bars <<<1
	only_files
	prints '1  0\n' gpartition --hash=1 --to=table --tag <<<1
}

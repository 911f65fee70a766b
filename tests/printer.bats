# The printer's loops copy plain fields and leave the others to the writers. Both ways must give the same bytes.
# shellcheck disable=SC2016 # the quoted text is for awk
load helper
load oracle/expect

check() {
	python3 -B "$BATS_TEST_DIRNAME/oracle/main.py" "$@"
}

# for_each_size PROGRAM: runs awk with `pad` of every size up to 140, which moves what follows over each vector's end.
for_each_size() {
	awk "BEGIN { for (size = 0; size <= 140; size++) { $1; pad = pad \"x\" } }"
}

@test "CSV becomes JSON, wherever in a field the byte to escape is" {
	{
		echo 'plain,quoted,quote,slash,tab,"accent é"'
		for_each_size 'printf "%s,\"%s,\",\"%s\"\"\",%s\\,%s\t,%sé\n", pad, pad, pad, pad, pad, pad'
	} >f.csv
	for_each_size 'printf "{\"plain\":\"%s\",\"quoted\":\"%s,\",\"quote\":\"%s\\\"\",", pad, pad, pad
		printf "\"slash\":\"%s\\\\\",\"tab\":\"%s\\t\",\"accent é\":\"%sé\"}\n", pad, pad, pad' >expected
	gpartition -H --to jsonl f.csv | cmp - expected
}

@test "a field that is not UTF-8 fails with its line, after any plain bytes" {
	printf 'a,b\n1,2\n3,0123456789012345678\xe9\n' >f.csv
	run -1 gpartition -H --to jsonl f.csv
	[[ $output == *'f.csv:3: the text '*'is not UTF-8'* ]]
}

@test "a join prints chosen columns from both sides of the table's key, and fills those of a miss" {
	printf '%s\n' 'a,b,k,c,d' '"1,1",2,x,"3""",4' ',,y,,' >table.csv
	printf '%s\r\n' 'v,k' '5,x' ',y' '6,z' >f.csv
	ghash-build -k k -o table.ght table.csv
	for table in table.csv table.ght; do
		ghash-query -k k --join=left --fill=n,a --columns d,v,a,c "$table" f.csv |
			cmp - <(printf '%s\r\n' 'd,v,a,c' '4,5,"1,1","3"""' '"",,,' '"n,a",6,"n,a","n,a"')
		ghash-query -k k --columns c,k,a --to tsv "$table" f.csv |
			cmp - <(printf '%s\t%s\t%s\r\n' c k a '3"' x 1,1 '' y '')
		ghash-query -k k --join=left --columns b,v --to jsonl "$table" f.csv |
			cmp - <(printf '%s\r\n' '{"b":"2","v":"5"}' '{"b":"","v":""}' '{"b":null,"v":"6"}')
		ghash-query -k k --join=anti --columns k,v "$table" f.csv | cmp - <(printf '%s\r\n' k,v z,6)
	done
}

@test "a join with chosen columns still stops at a later row that misses by its spaces" {
	printf '%s\n' k,a x,1 y,2 >table.csv
	printf '%s\n' v,w,k 5,5,x 6,6,x '7,7, y' >f.csv
	run -1 ghash-query -k k --columns w,v,a table.csv f.csv
	[[ $output == *"f.csv:4: "*"' y'"* ]]
}

@test "an added member gets a suffix only if the object's top level has its name, wherever that lies" {
	printf '%s\n' k,name,n x,A,B >table.csv
	rows() {
		for_each_size "printf \"{\\\"k\\\":\\\"x\\\",\\\"p\\\":\\\"%s\\\",%s%s}\\n\", pad, ENVIRON[\"OWN\"], ENVIRON[\"ADDED\"]"
	}
	while IFS='|' read -r own added; do
		OWN=$own ADDED='' rows >f.jsonl
		ghash-query -k k table.csv f.jsonl | cmp - <(OWN=$own ADDED=$added rows)
	done <<-'END'
		"name":1|,"name_2":"A","n":"B"
		"n" :1,"name":2|,"name_2":"A","n_2":"B"
		"name":1,"name_2":2|,"name_3":"A","n":"B"
		"name_2":2|,"name":"A","n":"B"
		"v":"name" ,"names":"n"|,"name":"A","n":"B"
		"o":{"name":1,"l":[{"n":2}]}|,"name":"A","n":"B"
		"o":{"s":"}"},"t":"[{","n":1|,"name":"A","n_2":"B"
		"s":"\",\"name\":","n":1|,"name":"A","n_2":"B"
		"n\u0061me":1|,"name_2":"A","n":"B"
	END
}

@test "each of many added members is checked" {
	{ echo "k,$(seq -s , -f 'm%g' 100)" && echo "x,$(seq -s , 100)"; } >table.csv
	for taken in 1 64 65 100; do
		echo "{\"k\":\"x\",\"m$taken\":0}" >f.jsonl
		ghash-query -k k table.csv f.jsonl | cmp - <(
			printf '{"k":"x","m%d":0' "$taken"
			seq 100 | awk -v taken="$taken" '{ printf ",\"m%d%s\":\"%d\"", $1, $1 == taken ? "_2" : "", $1 }'
			echo '}'
		)
	done
}

@test "new columns are printed as Python reads them, by a filter and as new rows" {
	check printer.new_rows 40
}

@test "so are parts, with and without their keys" {
	check printer.parts 40
}

@test "a part without its keys tells a new number from text, also where no loop prints it" {
	put f.csv 'k,n\np,1\np,5\n'
	for option in --csv --ragged --backslash; do
		gpartition --by-value --hive -k k "$option" --let 'y=if(n>4, "12", 12)' --to=jsonl --force -o parts f.csv
		holds parts/k=p/part-00000.jsonl '{"n":"1","y":12}\n{"n":"5","y":"12"}\n'
	done
}

@test "a chosen name is the object's own member where it has one, and otherwise the table's" {
	check printer.joined_objects 40
	put table.csv 'k,t,t\nx,"1",2\n'
	put f.jsonl '{"k":"x"}\n'
	prints '{"t":"1"}\n' ghash-query -k k --columns t table.csv f.jsonl
	put table.csv 'k,t\nx,3" nail\n'
	prints '{"t":7}\n' ghash-query -k k --let t=7 --columns t table.csv f.jsonl
	prints 't\n"3"" nail"\n' ghash-query -k k --columns t --to=csv table.csv f.jsonl
}

@test "a chosen path shows what a step has set in it, around it, or in its place" {
	put f.jsonl '{"a":{"x":1},"n":4}\n'
	for command in 'gpartition' 'ghash-build --print=new -k n' 'gtopk -k n'; do
		read -ra words <<<"$command"
		prints '{"a":{"x":8}}\n' "${words[@]}" --let 'a.x=n*2' --columns a f.jsonl
		prints '{"a":8,"a.x":null}\n' "${words[@]}" --let 'a=n*2' --columns a,a.x f.jsonl
		prints '{"b":"4"}\n' "${words[@]}" --jsonl --let b=1 --match '"n":(?<b>\d)' --columns b f.jsonl
	done
}

@test "a new number with a decimal comma leaves its quotes in CSV" {
	put f.csv 'k,n\np,1\n'
	options=(--decimal-comma --let half=n/2 f.csv)
	prints 'k,n,half\np,1,"0,5"\n' gpartition "${options[@]}"
	prints 'k\tn\thalf\np\t1\t0,5\n' gpartition --to=tsv "${options[@]}"
	prints 'k\tn\thalf\np\t1\t0,5\n' ghash-build --print=new --to=tsv "${options[@]}"
	prints '{"k":"p","n":"1","half":0.5}\n' ghash-build --print=new --to=jsonl "${options[@]}"
}

@test "a table lines up its rows, wherever in them the byte to escape is" {
	for pair in 'y y' 'é é' $'\001 \\x01' $'\\ \\'; do
		{ echo 'a,b' && BYTE=${pair% *} for_each_size 'print pad ENVIRON["BYTE"] ",1"'; } >f.csv
		gpartition -H --to=table f.csv | tail -n +3 | cmp - <(SHOWN=${pair#* } for_each_size '
			printf "%s%s%" 140 - size + 2 "s1\n", pad, ENVIRON["SHOWN"], ""')
	done
}

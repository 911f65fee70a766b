# ghash-build's modes and options.
load helper
load models/checks

dumps() {
	prints "$1" ghash-query --dump t.ght
}

info() {
	ghash-query --info t.ght | awk -F '\t' -v name="$1" '$1 == name { print $2 }'
}

@test "a plain build gives its rows back, byte for byte, in every dialect" {
	round_trip() {
		table "$@"
		dumps "$1"
	}
	round_trip 'one two\n\n three\tfour \n'
	round_trip '0.50\tx\t"open\n007\ty\t\n' -k 2
	round_trip '"sku",note\r\n"p1","say ""hi""\nthere"\r\np2,6" pipe\n' -k sku
	round_trip 'a;b\r1,5;x\r2;y\r' -k b
	round_trip ' p  q\tr\ns t\n' -w -k 2
	round_trip 'x\ty\nz\0w\tv\0' -z -k 1
	round_trip 'a|b|c\nd\n' -t '|' --ragged -k 1
	round_trip '\x01PP\xff\x02QQ\x00' -b u8,x2,i8 -k 1
}

@test "a table goes to standard output without -o, and is the same there" {
	table 'n\t1\nm\t2\n' -k 1
	printf 'n\t1\nm\t2\n' | ghash-build -k 1 | cmp - t.ght
}

@test "a table holds no file name or time, and does not depend on how its input was packed" {
	printf 'id,v\n1,x\n2,y\n' >first.csv
	printf '\xef\xbb\xbfid,v\n1,x\n' | gzip >a.gz
	printf 'id,v\n2,y' >b
	touch -d 2001-01-01 b
	ghash-build -k id a.gz b | cmp - <(ghash-build -k id first.csv)
}

@test "a table is not written to a terminal" {
	run -2 on_terminal ghash-build </dev/null
	[[ $output == 'ghash-build: '*terminal*-o* ]]
}

@test "a compacting table numbers keys as they first appear, counts them, and keeps their first spelling" {
	table 'tree,n\nYew,1\nfir,2\n"YEW",3\nash,4\nyew,5\n' -m compacting -k tree:icase
	dumps 'id,count,tree\n0,3,Yew\n1,1,fir\n2,1,ash\n'
	[[ $(info mode) == compacting && $(info keys) == 3 && $(info rows) == 5 ]]
}

@test "a compacting table shows a key's columns in the order of -k" {
	table 'a,b,c\n1,2,3\n' -m compacting -k c,a
	dumps 'id,count,c,a\n0,1,3,1\n'
	prints '0,1,3,1\n' ghash-query -e 3,1 t.ght
}

@test "a multivalue table keeps every row, in input order within its key" {
	table 'q\t3\np\t1\nq\t2\nq\t3\n' -m multivalue -k 1
	dumps 'q\t3\nq\t2\nq\t3\np\t1\n'
	[[ $(info keys) == 2 && $(info rows) == 4 ]]
}

@test "a mode may have any case or CUDPP's spelling, and no other" {
	for mode in Basic COMPACTING multiValue; do
		table 'x\n' --mode="$mode"
		[[ $(info mode) == "${mode,,}" ]]
		echo x | ghash-build -m "CUDPP_${mode^^}_HASH_TABLE" | cmp - t.ght
	done
	for mode in CUDPP_INVALID_HASH_TABLE multi ''; do
		refused 2 '--mode: *basic, compacting or multivalue' ghash-build -m "$mode" -o t.ght
	done
}

@test "--fields stores those values alone: dumped in input order, joined in its own" {
	table 'a,k,b,c\n1,x,2,3\n' -k k -f c -f a
	dumps 'a,k,c\n1,x,3\n'
	given 'k\nx\n'
	prints 'k\tc\ta\nx\t3\t1\n' ghash-query t.ght
	refused 1 "t.ght: column 3, 'b', is not a value column*" ghash-query -f b t.ght
}

@test "--fields may name a key, and a name in it implies a header" {
	table 'k\tv\nX\t1\n' -k 1:icase -f k,v
	given 'x\n'
	prints 'x\tX\t1\n' ghash-query t.ght
}

@test "--keys-only stores no values, so rows cannot conflict" {
	table 'v,k\n1,x\n2,x\n3,y\n' -k k --keys-only
	dumps 'k\nx\ny\n'
	given 'k,n\ny,7\nz,8\n'
	prints 'k,n\ny,7\n' ghash-query t.ght
}

@test "a column that the input lacks is status 1" {
	given 'k,v\nx,1\n'
	refused 1 "(stdin):1: no column is named 'w'*'k', 'v'*" ghash-build -k k -f w -o t.ght
	refused 1 '(stdin):1: there is no column 3*' ghash-build -H -k 3 -o t.ght
}

@test "options that conflict or do not apply are status 2" {
	given 'x\t1\n'
	refused 2 '--keys-only and --fields*' ghash-build -k 1 -f 2 --keys-only -o t.ght
	refused 2 '--fields does not apply*' ghash-build -m compacting -k 1 -f 2 -o t.ght
	refused 2 '--duplicates applies only*' ghash-build -m multivalue --duplicates=first -o t.ght
	refused 2 '--duplicates: *' ghash-build --duplicates=all -o t.ght
	refused 2 '--create applies only*' ghash-build --create -o t.ght
	refused 2 '--extend and the input*' ghash-build --extend=- -o t.ght
	refused 2 '--to applies only with --print*' ghash-build --to=csv -o t.ght
	refused 2 "--key: 'asc'*" ghash-build -k 1:asc -o t.ght
	refused 2 "--fields: 'num'*" ghash-build -k 1 -f 2:num -o t.ght
}

@test "a key that comes again with other values names itself and the later line, and the old table stays" {
	table 'old\n'
	given 'k,v\nelm,"1\n1"\noak,2\nelm,"1\n1"\nelm,3\noak,4\n'
	for chunk in 1 9 1M; do
		GFILTERS_CHUNK=$chunk refused 1 "(stdin):7: the key 'elm' *--duplicates*" ghash-build -k k -o t.ght
	done
	refused 1 "(stdin):7: the key 'elm' *" ghash-build -k k --duplicates=error --rejects=bad -o t.ght
	given '\x07\x01\x08\x01\x07\x02'
	refused 1 "(stdin):3: the key '7' *" ghash-build -b u8,u8 -k 1 -o t.ght
}

@test "of a conflict and a bad row, the earlier is named" {
	given 'x\t1\nx\t2\nshort\n'
	refused 1 '(stdin):2: the key *' ghash-build -k 1 -o t.ght
	given 'x\t1\nshort\nx\t2\n'
	refused 1 '(stdin):2: the row has 1 field*' ghash-build -k 1 -o t.ght
}

@test "a repeat is no conflict if only quoting, line ends, padding or dropped columns differ" {
	table 'k,v,w\n1,x,a\n1.0,"x",b\r\n' -k k:num -f v
	dumps 'k,v\n1,x\n'
	table '\x01A\x05\x01B\x05' -b u8,x1,u8 -k 1
	dumps '\x01A\x05'
}

@test "values are compared column by column" {
	given 'k,a,b\nx,12,3\nx,1,23\n'
	refused 1 '(stdin):3: the key *' ghash-build -k k -o t.ght
}

@test "--duplicates keeps the first or the last row, at the key's first place" {
	table 'u\tE\nv\tf\nlonger than before\te\n' -k 2:icase --duplicates=first
	dumps 'u\tE\nv\tf\n'
	table 'u\tE\nv\tf\nlonger than before\te\n' -k 2:icase --duplicates=last
	dumps 'longer than before\te\nv\tf\n'
	[[ $(info rows) == 2 ]]
}

@test "--skip-empty leaves out rows with an empty or null key column" {
	table 'a,b,v\nx,1,p\n"",2,q\ny,NA,r\nNA,3,s\n?,4,t\n' -k a,b:num --null='?' --skip-empty
	dumps 'a,b,v\nx,1,p\nNA,3,s\n'
	table 'x\n\ny\n' -m compacting --skip-empty
	dumps '0\t1\tx\n1\t1\ty\n'
	table '\xff\x01\x00\x02' -b i8,u8 -k 1 --null=-1 --skip-empty
	dumps '\x00\x02'
}

@test "--space changes the room for keys and no answer" {
	seq 5000 >keys
	for space in 1.05 3 8; do
		ghash-build --space=$space -o t.ght keys
		awk -v slots="$(info slots)" -v space=$space 'BEGIN { exit !(slots >= 5000 * space && slots < 5100 * space) }'
		seq 9000 | ghash-query -s t.ght | cmp - keys
	done
	for space in 1.04 8.1 -2 nan 2x ''; do
		refused 2 '--space: *1.05 to 8' ghash-build --space="$space" -o t.ght keys
	done
}

@test "input of no bytes makes a table that every key misses" {
	for mode in basic compacting multivalue; do
		ghash-build -m $mode -o $mode.ght </dev/null
		given 'x\n\ny,z\n'
		prints 'x\n\ny,z\n' ghash-query -v $mode.ght
		prints 'x\t0\n\t0\ny,z\t0\n' ghash-query -c $mode.ght
		prints '' ghash-query -b u8 $mode.ght
		prints '' ghash-query --dump $mode.ght
		refused 3 '' ghash-query -e x $mode.ght
	done
}

@test "a table of no bytes still joins the columns that it was told to store" {
	table '' -k id -f town,zip
	given 'id,n\n4,5\n'
	prints 'id,n,town,zip\n4,5,,\n' ghash-query -l t.ght
	prints 'id,n,zip\n4,5,\n' ghash-query -l -f zip t.ght
	[[ $(info values) == town,zip ]]
}

@test "input of no bytes replaces a file only with --allow-empty" {
	table 'x\n'
	gzip </dev/null >nothing.gz
	refused 1 't.ght: *--allow-empty*' ghash-build -o t.ght
	refused 1 't.ght: *--allow-empty*' ghash-build -o t.ght nothing.gz
	refused 1 't.ght: *--allow-empty*' ghash-build --extend=missing.ght --create -o t.ght
	prints '' ghash-build --allow-empty -o t.ght
	[[ $(info keys) == 0 ]]
}

@test "a header alone is not empty input" {
	table 'x\n'
	table 'k,v\n' -k k
	dumps 'k,v\n'
}

@test "bad rows can be set aside" {
	printf '1\tx\nnine\ty\n2\n3\tz\n' >f
	ends 0 'skipped 2 bad rows*' ghash-build -k 1:i32 --rejects=bad -o t.ght f
	holds bad 'nine\ty\n2\n'
	dumps '1\tx\n3\tz\n'
}

@test "--extend keeps IDs and adds to counts, and --create lets the first night run" {
	for night in 'wren\nlark\nwren\n' '' 'rook\nlark\n'; do
		table "$night" -m compacting --extend=t.ght --create
	done
	dumps '0\t2\twren\n1\t2\tlark\n2\t1\trook\n'
	[[ $(listing) == t.ght ]]
}

@test "--extend needs a sound table" {
	given 'x\n'
	refused 1 'missing.ght: *No such file*' ghash-build --extend=missing.ght -o missing.ght
	echo text >t.ght
	refused 1 't.ght: this is not a table*' ghash-build --extend=t.ght --create -o u.ght
}

@test "--extend takes the table's mode, keys, columns and dialect, and equals one build of both inputs" {
	extends() {
		printf %b "$1" >first
		printf %b "$2" >second
		ghash-build "${@:3}" first | ghash-build --extend=- second | cmp - <(ghash-build "${@:3}" first second)
	}
	extends 'k;v;w\nA;1;2\n' 'k;v;w\r\na;3;4\r\n' -m multivalue -k k:icase -f w --space=1.5
	extends 'x 1\ny 2\n' 'x 3 4\n' -w -k 1 --duplicates=last
	extends '1,5\tp\n' '1,50\tq\n?\tr\n' -m compacting -k 1:num --decimal-comma --null='?' --skip-empty
	extends 'a\nb\0' 'c\0' -z
	extends '' 'k,v\nx,1\n' -k k
	extends '' 'x 1\n' -w -k 1
	extends '' '"x",1\n' --csv -k 1
	extends '' '"x"\t1\n' --quotes -k 1
	extends 'k,v\nx,1\n' '' -k k
}

@test "--extend takes a binary table's layout" {
	table '\x00\x01\x09' -b n:u16be,v:u8 -k n
	table '\x00\x02\x08' --extend=t.ght
	dumps '\x00\x01\x09\x00\x02\x08'
}

@test "--extend accepts the table's own columns by any name, and refuses others" {
	table 'k,v,w\nx,1,2\n' -k k -f v
	given 'k,v,w\ny,3,4\n'
	prints '' ghash-build --extend=t.ght -H -k 1 -f V -o t.ght
	dumps 'k,v\nx,1\ny,3\n'
	for option in --key=v --key=k:icase --fields=w --mode=multivalue --keys-only --null=- --tsv --binary=u8; do
		refused 2 't.ght: * differs from what the table was built with*' \
			ghash-build --extend=t.ght "$option" -o t.ght
	done
}

@test "--extend holds new rows to the old ones" {
	table 'k,v\nx,1\n' -k k
	given 'v,k\n2,y\n'
	refused 1 '(stdin):1: the header is *' ghash-build --extend=t.ght -o t.ght
	given 'k,v\nx,2\n'
	refused 1 "(stdin):2: the key 'x' *" ghash-build --extend=t.ght -o t.ght
	prints '' ghash-build --extend=t.ght --duplicates=last -o t.ght
	dumps 'k,v\nx,2\n'
}

@test "runs that extend one table wait for each other, even before it exists" {
	local runs=()
	for key in 1 2 3 4; do
		ghash-build -m compacting --extend=t.ght --create -o t.ght < <(sleep .2 && echo "$key") 3>&- &
		runs+=($!)
	done
	for run in "${runs[@]}"; do wait "$run"; done
	ghash-query --dump t.ght | cut -f3 | sort | cmp - <(seq 4)
	[[ $(listing) == t.ght ]]
}

# What ghash-query tells of a table without reading input.
load helper
load models/checks

@test "--get prints each key's rows as --dump has them, without a header" {
	table 'v,k\n1,"a,b"\n2,\n3,"a,b"\r\n4,-x\n' -m multivalue -k k
	prints '4,-x\n1,"a,b"\n3,"a,b"\r\n2,\n' ghash-query -e -x --get=a,b -e '' t.ght
	table 'x\ny\ny\n' -m compacting
	prints '1\t2\ty\n' ghash-query -e y t.ght
}

@test "--get has status 3 if a key is missing, and still prints the others" {
	table 'x\t1\ny\t2\n' -k 1
	ends 3 '' ghash-query -e y -e z -e x t.ght
	printed 'y\t2\nx\t1\n'
	ends 3 '' ghash-query -e z -e x -o out t.ght
	holds out 'x\t1\n'
}

@test "--get joins a key's columns by the table's delimiter" {
	table 'a;b\n"x;y";1\n;2\n' -k b:num,a
	prints '"x;y";1\n;2\n' ghash-query -e '1.0;"x;y"' -e '2;' t.ght
	refused 2 "--get: '1' is no key of this table*2 key columns*" ghash-query -e 1 t.ght
	table 'p  q\n' -w -k 1,2
	prints 'p  q\n' ghash-query -e 'p q' t.ght
}

@test "--get reads a key by the table's types, with a decimal point" {
	table '1,5\tx\n' -k 1:num --decimal-comma
	prints '1,5\tx\n' ghash-query -e 15e-1 t.ght
	table '\xfe\x01\x09' -b i8,u8,u8 -k 1,2
	prints '\xfe\x01\x09' ghash-query -e -2,1 t.ght
	refused 3 '' ghash-query -e 254,1 t.ght
}

@test "--dump takes --fields and --to" {
	table 'a,k,b\n"1",x,"2,5"\n' -k k
	prints 'k,b\nx,"2,5"\n' ghash-query --dump -f b t.ght
	prints 'a\tk\tb\n1\tx\t2,5\n' ghash-query --dump --to=tsv t.ght
	table 'a,k\n"1\t2",x\n' -k k
	refused 1 't.ght: the value *tab*' ghash-query --dump --to=tsv -o out t.ght
	table '\x02ab\x00' -b n:u8,s:b3 -k n -m compacting
	prints 'id,count,n\n0,1,2\n' ghash-query --dump --to=csv t.ght
}

@test "--info prints a name and a value on each line" {
	table 'k,v,w\nx,1,2\nx,3,4\ny,5,6\n' -m multivalue -k k:icase
	ghash-query --info t.ght >facts
	awk -F '\t' 'NF != 2 { exit 1 }' facts
	for line in 'format 1' 'mode multivalue' 'keys 2' 'rows 3' 'key k:icase' 'values v,w' "bytes $(wc -c <t.ght)"; do
		grep -qxF "${line/ /$'\t'}" facts
	done
}

@test "--verify is silent on a sound table, and refuses one that is cut or has grown" {
	table 'x\t1\n' -k 1
	prints '' ghash-query --verify t.ght
	head -c -1 t.ght >cut.ght
	cat t.ght t.ght >twice.ght
	refused 1 'cut.ght: *' ghash-query --verify cut.ght
	refused 1 'twice.ght: *' ghash-query --verify twice.ght
}

@test "a changed byte fails --verify, and a query either fails or is right" {
	seq 3000 | awk '{ print $1 "\tvalue" $1 }' >rows
	ghash-build -k 1 -o t.ght rows
	awk '{ print $0 "\t" $2 }' rows >expected
	local size at
	size=$(wc -c <t.ght)
	for ((at = 3; at < size; at += size / 9)); do
		{ head -c "$at" t.ght && head -c $((at + 1)) t.ght | tail -c 1 | tr '\0-\377' '\1-\377\0' && tail -c +$((at + 2)) t.ght; } >bad.ght
		ends 1 'bad.ght: *' ghash-query --verify bad.ght
		if ghash-query -o out bad.ght rows; then cmp out expected; else [[ $? == 1 ]]; fi
	done
}

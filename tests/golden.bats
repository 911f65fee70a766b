# Tables and parts of format 1, which every later version must go on reading. Never make these files again.
load helper
load models/checks

TABLES=$GOLDEN/tables

@test "frozen tables are intact, and of format 1" {
	for name in basic compacting multivalue binary; do
		prints '' ghash-query --verify "$TABLES/$name.ght"
		[[ $(ghash-query --info "$TABLES/$name.ght") == $'format\t1\nmode\t'${name/binary/basic}$'\n'* ]]
	done
}

@test "the frozen basic table keeps its key types, nulls and rows" {
	given 'size\tname\n15e-1\talder\n1000e27\tCedar\nNULL\t?\n-2\ta name of more than sixteen bytes\n8\tbirch\n'
	prints 'size\tname\tnote\n15e-1\talder\t\n1000e27\tCedar\tévergreen\nNULL\t?\tunknown\n-2\ta name of more than sixteen bytes\tlong\n' \
		ghash-query -f note "$TABLES/basic.ght"
	prints 'birch,7,NA,again\n"cedar",1e30,12:30,évergreen\r\n' ghash-query -e birch,7 -e cedar,1e30 "$TABLES/basic.ght"
}

@test "the frozen multivalue table keeps its times and its columns' order" {
	given 'seen,n\n2024-02-01 09:00+01,1\nnull,2\n12:30:00,3\n'
	prints 'seen,n,note,name\n2024-02-01 09:00+01,1,"says ""hi""\ntwice",birch\nnull,2,,ALDER\nnull,2,again,birch\n12:30:00,3,évergreen,"cedar"\n' \
		ghash-query "$TABLES/multivalue.ght"
}

@test "the frozen compacting table keeps its IDs and counts, also once it is extended" {
	seq 700 | awk '{ print $1 "\t" $1 - 1 "\t" 2 - $1 % 2 }' >expected
	seq 900 | ghash-query -f id,count "$TABLES/compacting.ght" | cmp - expected
	seq 0 900 | ghash-query --decode --replace "$TABLES/compacting.ght" | cmp - <(seq 700)
	table 'new\n700\n' --extend="$TABLES/compacting.ght"
	prints '699\t3\t700\n700\t1\tnew\n' ghash-query -e 700 -e new t.ght
}

@test "the frozen binary table keeps its layout" {
	prints 'id,w,tag\n-1,1.5,ab\n0,-0,xyz\n' ghash-query --dump --to=csv "$TABLES/binary.ght"
	given 'id,w\n0,0\n-1,1.50\n'
	prints 'id,w,tag\n0,0,xyz\n-1,1.50,ab\n' ghash-query "$TABLES/binary.ght"
}

@test "the frozen parts are made again, and --force accepts their manifest" {
	cp -R "$GOLDEN/parts" parts
	prints '' gpartition --hash=3 -k name:icase --force -o parts "$GOLDEN/trees.csv"
	diff -r parts "$GOLDEN/parts"
}

@test "keys and the native hash match their pinned vectors" {
	model hash_vectors "$GOLDEN/native-hash.tsv"
}

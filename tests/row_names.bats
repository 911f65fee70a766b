# --row-names: a header with one name too few, as R writes it.
load helper

r_file() {
	printf 'len\twt\nr1\t9\t1\nr2\t2\t8\n' >f
}

@test "names go to the columns after the first, and the header is printed as it was read" {
	r_file
	[ "$(gtopk --row-names -k wt -n 1 f f)" = $'len\twt\nr2\t2\t8' ]
	[ "$(gtopk --row-names -k row:str -a -n 1 --rank --to=csv f)" = $'len,wt,rank\nr1,9,1,1' ]
	[ "$(gtopk --row-names -k 2 -n 1 --columns wt,row f)" = $'wt\trow\n1\tr1' ]
	[ "$(printf '"a" "b"\n"x y" 1 2\n' | gtopk --row-names -t ' ' -k b)" = $'"a" "b"\n"x y" 1 2' ]
}

@test "a table names the column, and parts keep the header" {
	r_file
	ghash-build --row-names -k row -o t.ght f
	[ "$(printf 'row\nr2\n' | ghash-query t.ght)" = $'row\tlen\twt\nr2\t2\t8' ]
	[ "$(ghash-query --row-names -f wt t.ght f)" = $'len\twt\twt_2\nr1\t9\t1\t1\nr2\t2\t8\t8' ]
	gpartition --row-names --by-value -k row -o d f
	gpartition --row-names --by-value -k row --append -o d f
	[ "$(cat d/r1.tsv)" = $'len\twt\nr1\t9\t1\nr1\t9\t1' ]
}

@test "the message names the option when it is missing, or given in vain" {
	r_file
	run -1 gtopk -k wt f
	[[ $output == *'add --row-names'* && $output != *--ragged* ]]
	run -1 gtopk --row-names -k 2 <<<$'a\tb\n1\t2'
	[[ $output == *'-H in place of --row-names'* ]]
	run -2 gpartition --matrix=ROW_WISE --row-names -o d f
}

# Where every column is given by name and no whole row is printed, each file may have a header of its own.
load helper
load models/checks

put() { printf %b "$2" >"$1"; }

check() {
	python3 -B "$BATS_TEST_DIRNAME/oracle/main.py" "$@"
}

@test "all four commands read what Python's csv does from folders whose files differ" {
	check folders.commands 12
	check folders.first_file 10
}

@test "a bad row of such a file has its own line, and is saved as it was read" {
	check folders.bad_rows 20
}

@test "a bad field is not given the number that its column has in the first file" {
	printf 'v,k\n1,a\n' >a.csv
	printf 'k,v\nb,x\n' >b.csv
	refused 1 "b.csv:2: 'x' in column 'v' is not a number*" gtopk --sum v a.csv b.csv
	refused 1 "b.csv:2: *'x' in column 'v' is not a number*" gtopk --let w=v+1 --sum w a.csv b.csv
}

@test "whole rows and numbers are not mixed, and the message leads to --columns" {
	put a.csv 'k,v\na,1\n'
	put b.csv 'v,k\n2,b\n'
	for command in 'gtopk -k v' 'gtopk -H --count' 'gtopk --sum 2 -k k' 'gtopk -H --bad-rows=skip -f k' 'gpartition -f !v' \
		'gpartition -f k,2' 'gpartition -H --hash=2 --tag -f k' 'ghash-build -k k -o t.ght' \
		'ghash-query -k k a.csv' 'ghash-query --diff -k k --columns k a.csv'; do
		# shellcheck disable=SC2086
		refused 1 'b.csv:1: the header is *gpartition --columns NAMES FILE...*' $command a.csv b.csv
	done
	prints 'k,n\na,1\nb,2\n' gpartition --columns k,n=v a.csv b.csv
	prints 'k,change\nb,added\n' ghash-query --diff -k k -f v --columns k,change a.csv a.csv b.csv
}

@test "a column that a file lacks or has twice is an error, unless it is optional" {
	put a.csv 'k,v\na,1\n'
	put b.csv 'k,w\nb,2\n'
	put twice.csv 'k,v,v\nb,2,3\n'
	refused 1 "b.csv:1: no column is named 'v'*--optional*" gtopk --sum v -k k a.csv b.csv
	refused 1 "twice.csv:1: 2 columns are named 'v'*" gtopk --sum v a.csv twice.csv
	prints 'sum_v,sum_w\n1,2\n' gtopk --sum v,w --optional v,w a.csv b.csv
	prints 'k,v\na,1\n' gpartition --optional w --if 'w is null' a.csv
	prints 'k,w\na,\n' gpartition --optional w -f k,w a.csv
}

@test "a file may have its own title, case, line ends and compression, and come down a pipe" {
	put a.tsv 'k\tv\na\t1\n'
	printf 'Sales\n\n V ;K\r\n2;"b;c"\r\n v ;k\r\n' | gzip >b.csv.gz
	given 'x|v|k\n|4|d'
	prints 'k\tv\na\t1\nb;c\t2\nd\t4\n' gpartition -f k,v a.tsv b.csv.gz -
}

@test "a row stays one though the fields in use are empty, also past --memory" {
	put a.tsv 'k\tv\na\t1\n'
	put b.csv 'note,v,k\nx,,\n,,\n'
	prints 'count\tsum_v\tk\n1\t1\ta\n1\t\t\n' gtopk --count --sum v -k k a.tsv b.csv
	{ echo 'v;k' && seq 20000 | sed 's/^/1;/'; } >many.csv
	gtopk --count --sum v -k k --memory=128K --omit-header a.tsv many.csv b.csv | sort >got
	{ seq 20000 | sed 's/^/1\t1\t/' && printf '1\t1\ta\n1\t\t\n'; } | sort | diff - got
}

@test "a key of several columns may hold the first file's delimiter" {
	put a.csv 'k,j,v\nx,y,1\n'
	put b.csv 'v;k;j\n2;a,b;c\n4;a;b,c\n'
	prints 'sum_v,k,j\n4,a,"b,c"\n2,"a,b",c\n1,x,y\n' gtopk --sum v -k k,j a.csv b.csv
	put a.tsv 'k\tv\na\t1\n'
	put tab.csv 'k,v\n"b\tc",2\n'
	refused 1 'tab.csv:2: *cannot hold the value*--quotes*' gtopk --sum v -k k --bad-rows=skip a.tsv tab.csv
	prints 'sum_v\tk\n2\t"b\tc"\n1\ta\n' gtopk --sum v -k k --quotes a.tsv tab.csv
}

@test "doubts follow the dialect of each file" {
	put commas.csv 'k,v\na,1.500\n'
	put plain.csv 'v;k\n2;a\n'
	put dots.csv 'v;k\n1.200;a\n'
	put quoted.tsv 'v\tk\n1\t"a"\n'
	prints 'sum_v\n3.500\n' gtopk --sum v plain.csv commas.csv
	refused 1 'dots.csv:2: *either of two numbers*--thousands=, *' gtopk --sum v --bad-rows=skip commas.csv dots.csv
	prints 'sum_v\n2.700\n' gtopk --sum v --thousands=, commas.csv dots.csv
	refused 1 'quoted.tsv:2: *starts and ends with a quote*' gtopk --sum v -k k commas.csv quoted.tsv
	prints 'sum_v,k\n2.500,a\n' gtopk --sum v -k k --quotes commas.csv quoted.tsv
}

@test "a row of totals is known by its own file's first field" {
	put a.csv 'k,v\na,1\n'
	put b.csv 'item,v\nx,2\nTotal,2\n'
	refused 1 "b.csv:3: the last row starts with 'Total'*--where-not 'item:*" gtopk --sum v a.csv b.csv
	prints 'sum_v\n3\n' gtopk --sum v --where-not item=Total --optional item a.csv b.csv
}

@test "where no name implies a header, a first row that differs must show that it is one" {
	put a.csv 'k,v\na,1\n'
	put b.csv 'n\tw\n2\t3\n'
	put rows.csv 'b,2\nc,3\n'
	prints 'count\n2\n' gtopk --count-all a.csv b.csv
	refused 1 'rows.csv:1: the header is *-H*--no-header*' gtopk --count-all a.csv rows.csv
}

@test "--head reads no further than its rows" {
	put a.csv 'k,v\na,1\n'
	put b.csv 'v,k\n2,b\nshort\n3,c\n'
	prints 'k\na\nb\n' gpartition --head 2 -f k a.csv b.csv
	prints 'k\na\nb\n' gpartition --head 2 -f k --bad-rows=skip a.csv b.csv
	ends 1 'b.csv:3: the row has 1 field*' gpartition --head 3 -f k a.csv b.csv
}

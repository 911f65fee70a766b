# gtopk's totals, and the periods and epoch times of every command.
load helper
load oracle/expect

# sums_to SUM ADDEND...
sums_to() {
	printf '%s\n' "${@:2}" >addends
	prints "$1\\n" gtopk --sum 1 addends
}

@test "keys rank by their sums, each with the decimals of its longest addend" {
	put f 'u,v\na,1.50\nb,2\na,1\nc,0.1\nc,0.2\n'
	prints 'sum_v,u\n2.50,a\n2,b\n0.3,c\n' gtopk --sum v -k u <f
	sums_to 1.001 1 1e-3
	sums_to 1500 1.5e3
	sums_to 15.0 1.50e1
	sums_to 2.5 +.5 2.
	sums_to -0.05 -0.1 0.05
	sums_to 0.00 -0.00
	sums_to 0.0 -1.5 1.5
	sums_to 7 0e999 007
}

@test "sums are exact past 64 and 128 bits, whatever the threads" {
	GFILTERS_CHUNK=1 prints '0.3\n' gtopk --threads=4 --sum 1 <<<$'0.1\n1e22\n0.2\n-1e22'
	sums_to 9223372036854775808 9223372036854775807 1
	sums_to -9223372036854775809 -9223372036854775808 -1
	sums_to 9223372036854775807.1 9223372036854775807 0.1
	sums_to 170141183460469231731687303715884105728 170141183460469231731687303715884105727 1
	sums_to "1$(printf %0399d.%0399d 0 0)1" 1e399 1e-400
	sums_to "18$(printf %0399d 0)" 9e399 9e399
}

@test "an absurd addend is a bad row, but may be a minimum" {
	for addend in 1e999999999 1e400 -10e399 1e-401 0e-401 1.0e-400 five; do
		fails 1 '(stdin):1: *' gtopk --sum 1 <<<"$addend"$'\n1'
	done
	fails 1 '(stdin):2: *' gtopk --mean 1:size <<<$'1\n1e399K'
	prints '1e-999999999\t1e999999999\n' gtopk --min 1 --max 1 <<<$'1e999999999\n1e-999999999\n1'
}

@test "a skipped row adds to no total, and makes no key" {
	put f 'k,a,b\nx,1,2\nx,10,1e400\ny,100,oops\nx,3,4\n'
	warns '*2*' 'sum_a,count,max_a,distinct_a,sum_b,k\n4,2,3,2,6,x\n' \
		gtopk --sum a --count --max a --distinct a --sum b -k k --rejects=bad f
	holds bad 'x,10,1e400\ny,100,oops\n'
}

@test "an infinity wins a sum, and two opposite ones make it null" {
	put f 'k,v\na,inf\na,1.5\nb,-Infinity\nc,inf\nc,-inf\nd,1e399\nd,-1e399\n'
	prints 'sum_v,mean_v,k\ninf,inf,a\n0,0.0000,d\n-inf,-inf,b\n,,c\n' gtopk --sum v --mean v -k k f
	prints 'sum_v,k\n-inf,b\n0.0,d\ninf,a\n' gtopk --sum v -k k -a --nulls=drop --decimals=1 f
}

@test "sizes and whole numbers can be added, and other types cannot" {
	prints '1050112\n' gtopk --sum 1:size <<<$'1.5K\n1MiB'
	prints '103.9\t51.95000\n' gtopk --sum 1:size --mean 1:size <<<$'0.1K\n1.500'
	prints '4294967294\n' gtopk --sum 1:i32 <<<$'2147483647\n2147483647'
	prints '18446744073709551614\n' gtopk --sum 1:i64 <<<$'9223372036854775807\n9223372036854775807'
	fails 1 '(stdin):2: *' gtopk --sum 1:i32 <<<$'1\n2147483648'
	fails 1 '(stdin):1: *' gtopk --mean 1:i64 <<<1.5
	for word in str icase time epoch day desc; do
		fails 2 '--sum*' gtopk --sum 1:$word </dev/null
	done
	fails 2 '--mean*' gtopk --mean 1:dmy </dev/null
}

@test "of several totals the first ranks, nulls are left out, and a null total comes last" {
	put f 'g,v\nx,\ny,2\ny,-2.0\nz,01\nz,NA\n'
	prints 'mean_v,count,min_v,max_v,sum_v,g\n1.0000,2,01,01,1,z\n0.00000,2,-2.0,2,0.0,y\n,1,,,,x\n' \
		gtopk --mean v --count --min v --max v --sum v -k g f
	prints 'count,sum_v,g\n2,0.0,y\n2,1,z\n1,,x\n' gtopk --count --sum v -k g f
	prints 'max_v,g\n01,z\n2,y\n,x\n' gtopk --max v -k g -a f
	prints 'min_v,g\n,x\n01,z\n-2.0,y\n' gtopk --min v -k g --nulls=first f
	prints 'sum_v,g\n2,y\n1,z\n' gtopk --sum v -k g --nulls=drop --null=-2.0 f
}

@test "each column of a list is a total, and a total's column implies the header" {
	put f 'k,a,b\nx,1,20\nx,2,10\n'
	prints 'sum_b,sum_a,min_a,min_b,distinct_k,distinct_a\n30,3,1,10,1,2\n' gtopk --sum b,a --min 2- --distinct 1-2 f
	prints 'sum_a,k\n3,x\n' gtopk --sum a -k 1 f
	prints 'k,sum_b\nx,30\n' gtopk --sum a,b -k k -f k,sum_b f
	fails 1 '*zz*' gtopk --sum zz f
	fails 1 '(stdin):1: *-w*' gtopk --sum 1 <<<'1 2'
}

@test "the best keys of each group, with offsets, ties and ranks" {
	put f 'r,u,v\nn,a,1\ns,a,5\nn,b,2\nn,a,3\ns,c,9\nn,d,2.0\n'
	prints 'sum_v,r,u,rank\n4,n,a,1\n9,s,c,1\n' gtopk --sum v -k u -g r -n 1 --rank f
	prints 'sum_v,r,u,rank\n2,n,b,2\n2.0,n,d,3\n5,s,a,2\n' gtopk --sum v -k u -g r -n 1 --rank --offset=1 --ties=all f
	prints 'sum_v,u\n9,c\n9,a\n' gtopk --sum v -k u -n 2 --ties=last f
}

@test "rounding is half to even, from the exact value" {
	put f 'k,v\na,0.125\nb,0.375\nc,-0.001\nd,0.1250000000000000000000000000000000000000001\n'
	prints 'sum_v,k\n0.38,b\n0.13,d\n0.12,a\n0.00,c\n' gtopk --sum v --decimals=2 -k k f
	prints '5\t2\t2.50\n' gtopk --sum 1 --mean 1 --min 1 --decimals=0 <<<$'2.50\n2.5'
	prints '0.0312\n' gtopk --mean 1 < <(printf '%s\n' 1 0{,}{,}{,}{,} 0{,,}{,,,,})
	prints '-0.6667\n' gtopk --mean 1 <<<$'-1\n-1\n0'
	prints "0.$(printf '3%.0s' {1..400})\\n" gtopk --mean 1 --decimals=400 <<<$'1\n0\n0'
}

@test "sums and means rank by the value that is printed" {
	prints '1\ta\n1\tb\n' gtopk --sum 2 -k 1 --decimals=0 <<<$'a\t0.9\nb\t1.4'
	prints '0.3333\tb\n0.3333\ta\n' gtopk --mean 2 -k 1 --ties=last -n 2 --decimals=4 <<<$'a\t1\na\t0\na\t0\nb\t0.3333'
	prints '0.33331000\tb\n0.3333\ta\n' gtopk --mean 2 -k 1 < <(
		printf 'a\t%s\n' 1 0 0 && printf 'b\t%s\n' 0.3334 0.3333{,,}{,,}
	)
}

@test "--decimals takes 0 to 400, and needs a sum or a mean" {
	for count in 401 -1 1.5 ''; do
		fails 2 '--decimals*' gtopk --sum 1 --decimals="$count" </dev/null
	done
	fails 2 '*--decimals*' gtopk --decimals=2 </dev/null
	fails 2 '*--decimals*' gtopk --max 1 --count --decimals=2 </dev/null
}

@test "under --decimal-comma a sum has a comma, and quotes where it needs them" {
	put f 'k;v\na;1.000,5\na;0,25\n'
	options=(--sum v --mean v --max v -k k --decimal-comma --thousands=.)
	prints 'sum_v;mean_v;max_v;k\n1000,75;500,375000;1.000,5;a\n' gtopk "${options[@]}" f
	prints 'sum_v,mean_v,max_v,k\n"1000,75","500,375000","1.000,5",a\n' gtopk "${options[@]}" --to=csv f
	prints 'sum_v,k\n"1,5",a\n' gtopk --sum v -k k --decimal-comma <<<$'k,v\na,"1,5"'
}

@test "a minimum or maximum is the first of equals as written, in any type" {
	put f 'n,s,t,z\n1.0,"b, c",1/2/2024,1K\n 1 ,B,31/1/2024,1024\n"2",a,01/02/2024,2M\n2e0,A,NA,3\n'
	prints 'min_n,max_n\n1.0,"2"\n' gtopk --min n --max n f
	prints 'min_s,max_s\nA,"b, c"\n' gtopk --min s:str --max s:str f
	prints 'min_s\tmax_s\na\tb, c\n' gtopk --min s:icase --max s:icase --to=tsv f
	prints 'min_t,max_t,max_z\n31/1/2024,1/2/2024,2M\n' gtopk --min t:dmy --max t:dmy --max z:size f
	prints 'b\ty\nab\tx\n' gtopk --max 2:str -k 1 <<<$'x\tab\ny\tb\nx\taa'
	fails 1 'f:2: *' gtopk --min s f
}

@test "distinct values of any length are counted once, however far apart they repeat" {
	awk 'BEGIN {
		srand(5)
		for (long = "x"; length(long) < 20000;) long = long long
		for (i = 0; i < 400000; i++) {
			v = int(rand() * (i < 200000 ? 1000000 : 30000))
			print v % 3 "\t" v substr(long, 1, v % 1999 ? 9 + v % 7 : v % 20000)
		}
	}' >f
	sort -u f | cut -f 1 | uniq -c | awk '{ print $1 "\t" $2 }' | sort -k 1,1nr >expected
	for options in --threads={1,5} --memory=4M; do
		gtopk --distinct 2 -k 1 "$options" f | cmp - expected
	done
}

@test "distinct values are counted by their type, and a null is left out" {
	prints 'distinct_u,count,page\n2,2,/b\n1,2,/a\n' gtopk --distinct u --count -k page <<<$'page,u\n/a,1\n/a,1\n/b,1\n/b,2'
	put f 'k,v\na,1\na,"1"\na,1.0\na,NA\na,\nb,na\n'
	prints 'distinct_v,k\n4,a\n1,b\n' gtopk --distinct v:str -k k f
	prints 'distinct_v,k\n1,a\n0,b\n' gtopk --distinct v:num -k k --nulls=drop f
	prints 'distinct_v\n3\n' gtopk --distinct v:icase --null= f
	prints '2\t1\n' gtopk --distinct 1:day --distinct 1:month <<<$'2024-01-01\n2024-01-01T08:00\n2024-01-02'
}

@test "without a key one row totals everything, even a header alone" {
	prints 'count,sum_v\n2,9\n' gtopk --csv --count --sum v <<<$'v\n4\n5'
	prints 'count,sum_v\n0,\n' gtopk --count --sum v <<<v,w
	prints 'distinct_v,min_v,mean_v,rank\n0,,,1\n' gtopk --distinct v --min v --mean v --rank <<<v,w
	prints 'sum_v\n""\n' gtopk --sum v --where w=2 <<<$'v,w\n1,1'
	prints '0\t\n' gtopk --count --sum 1 --where '1>5' <<<1
	prints 'sum_v,w\n' gtopk --sum v -k w <<<v,w
	prints '' gtopk --count --sum v </dev/null
	fails 2 '*-k*' gtopk --sum v -g u <<<$'u,v\na,1'
}

@test "totals keep the input's kind of text, and a key's first spelling" {
	prints '3 1 a\n- - b\n' gtopk -w --sum 2 --min 2 -k 1 <<<$' a  1 x\nb -\na\t2'
	prints 'sum_v,k\r\n3,"A"\r\n' gtopk --sum v -k k:icase <<<$'k,v\r\n"A",1\r\na,2\r'
	prints '3\ta\nb\0' gtopk -z --sum 2 -k 1 < <(printf 'a\nb\t1\0a\nb\t2\0')
	prints '3\t1.0\tx\n' gtopk --ragged --sum 3 -k 1:num,2 <<<$'1.0\tx\t1\n01\tx\t2\tmore'
	fails 1 '(stdin):2: *' gtopk --ragged --sum 2 -k 1 <<<$'a\t1\nb'
	put f 'k,v\na,1\n'
	gtopk --sum v -k k -o out.gz f - < <(gzip <f)
	[[ $(zcat out.gz) == $'sum_v,k\n2,a' ]]
}

@test "totals of binary integers are 64 bits wide, and a mean is a double" {
	put f '\1\377\1\377\2\5'
	prints 'sum_v,mean_v,k\n510,255,1\n5,5,2\n' gtopk -b k:u8,v:u8 --sum v --mean v -k k --to csv f
	prints '\5\0\0\0\0\0\0\0\5\2\376\377\377\377\377\377\377\377\377\1' gtopk -b k:u8,v:i8 --sum v --min v -k k f
	prints '\0\0\0\0\0\0\024\100\1\0\0\0\0\0\0\0' gtopk -b k:u8,v:u8 --mean v --distinct v --where k=2 f
	fails 2 '*--decimals*' gtopk -b k:u8,v:u8 --sum v --decimals=2 f
	fails 2 '*' gtopk -b k:u8,v:b1 --sum v f
}

@test "a binary sum must fit at the end, though not on the way" {
	most='\377\377\377\377\377\377\377\177' one='\1\0\0\0\0\0\0\0' less='\377\377\377\377\377\377\377\377'
	put f "$most$one"
	fails 1 '*' gtopk -b i64 --sum 1 -o out f
	prints '9223372036854775808\n' gtopk -b u64 --sum 1 --to=tsv f
	prints '4.611686018427388e+18\n' gtopk -b i64 --mean 1 --to=tsv f
	put f "$most$one$less"
	prints "$most" gtopk -b i64 --sum 1 f
	fails 1 '*' gtopk -b u64 --sum 1 -o out f
	only_files f
}

@test "a null total in binary is NaN or 0, and empty as text" {
	put f '\7\0\0\300\177'
	prints '\0\0\0\0\0\0\0\0\0' gtopk -b i8,f32 --null=7 --sum 1 --max 1 f
	prints '\0\0\0\0\0\0\370\177\0\0\300\177' gtopk -b i8,f32 --sum 2 --min 2 f
	prints ',,,,1\n' gtopk -b i8,f32 --null=7 --sum 1,2 --max 1,2 --count --to=csv f
}

@test "floats in a .npy file are added exactly, and rounded once" {
	printf '\x93NUMPY\1\0\x76\0%-117s\n\0\0\x80\x71\0\0\xc0\x3f\0\0\xc0\x7f\0\0\x80\xf1' \
		"{'descr': '<f4', 'fortran_order': False, 'shape': (4,), }" >a.npy
	prints '1.5\t0.5\t4\t3\n' gtopk --sum 1 --mean 1 --count --distinct 1 --to=tsv a.npy
	fails 2 '*--decimals*' gtopk --sum 1 --decimals=1 a.npy
}

@test "a period is a key, and is written as such" {
	put f 'ts\n2024-01-31T08:05Z\n2024-01-31T10:59+02:00\n2024-01-31 09:00\n'
	prints 'count,ts_hour\n2,2024-01-31T08:00\n1,2024-01-31T09:00\n' gtopk --csv -c -k ts:hour <f
	prints 'count,ts_year,ts_month,ts_day,ts_minute\n1,2023,2023-12,2023-12-31,2023-12-31T23:29\n' \
		gtopk --csv --tz=UTC -c -k ts:year,ts:month,ts:day,ts:minute <<<$'ts\n2024-01-01T00:29:59.9+01:00'
	put f 'when,u,v\n29.02.2024,a,1\n1.2.2024,a,2\nNA,a,4\n,a,1\n1.3.0001,b,9\n'
	prints 'sum_v,when_month\n9,0001-03\n5,\n3,2024-02\n' gtopk --sum v -k when:dmy:month f
	prints 'count,when_year,u\n2,2024,a\n2,,a\n1,0001,b\n' gtopk -c -g when:dmy:year -k u f
}

@test "a period groups, orders and hashes rows without changing them" {
	put f 't,v\n2024-01-31T01:00,1\n2024-02-01T09:00,2\n2024-01-31T23:00,3\n'
	prints 't,v\n2024-01-31T23:00,3\n2024-02-01T09:00,2\n' gtopk -n 1 -g t:day -k v f
	prints 'v\n2\n1\n3\n' gtopk -k t:day -f v f
	prints 'v,part\n1,0\n2,1\n3,0\n' gpartition --range 2024-02 -k t:month --tag -f v,part f
	gpartition --hash 1000000 -k t:day --tag -f part f >got
	gpartition --csv --hash 1000000 -k t:time --tag -f part <<<$'t\n2024-01-31\n2024-02-01\n2024-01-31' | cmp - got
}

@test "a time of day has no period, and only a time has one" {
	fails 1 '(stdin):2: *' gtopk -c -k 1:hour <<<$'2024-01-31\n08:05'
	fails 1 '(stdin):1: *' gpartition --where 1:day=2024-01-31 <<<08:05
	for words in num:day str:day icase:year day:hour day:num; do
		fails 2 '--key*' gtopk -c -k 1:$words </dev/null
	done
}

@test "epoch and epochms are times, before 1970 too" {
	prints '2\t1970-01-01\n1\t1969-12-31\n1\t\n' gtopk -c -k 1:epoch:day <<<$'0\n86399.999\n-0.5\nNA'
	prints '1\t2024-01-31T08:00\n1\t1969-12-31T23:59\n' gtopk -c -k 1:epochms:minute <<<$'1706688059999\n-1'
	prints '10\n9.5\n-3\n' gtopk -k 1:epoch <<<$'9.5\n-3\n10'
	prints '2\t10\n' gtopk -c -k 1:epoch <<<$'10\n10.0'
	prints '1\t9999\n1\t0000\n' gtopk -c -k 1:epoch:year <<<$'253402300799\n-62167219200'
	for text in 253402300800 -62167219201 1706688000000 inf 2024-01-31; do
		fails 1 '(stdin):2: *' gtopk -k 1:epoch <<<$'1\n'"$text"
	done
	gpartition --hash 1000000 -k 1:time --tag -f part <<<2024-01-31T08:00:00.25 >want
	gpartition --hash 1000000 -k 1:epochms --tag -f part <<<1706688000250 | cmp - want
}

@test "advice on a type keeps the period" {
	fails 1 '*the type :dmy, and keep :month after it' gtopk -c -k 1:month <<<31.01.2024
	prints '1\t2024-01\n' gtopk -c -k 1:dmy:month <<<31.01.2024
}

@test "epoch does not combine with another type" {
	for words in epoch:epochms num:epoch dmy:epochms; do
		fails 2 '--key*' gtopk -c -k 1:$words </dev/null
	done
}

@test "dated parts are named by their period, and keep the time in their rows" {
	put f 'ts,k,v\n1706688000,x,a\n1706745600,x,b\n1706688001,x,c\nNA,x,d\n'
	gpartition --by-value --hive -k ts:epoch:day,k -o d f
	holds d/ts_day=2024-01-31/k=x/part-00000.csv 'ts,v\n1706688000,a\n1706688001,c\n'
	holds d/ts_day=2024-02-01/k=x/part-00000.csv 'ts,v\n1706745600,b\n'
	holds d/ts_day=__HIVE_DEFAULT_PARTITION__/k=x/part-00000.csv 'ts,v\nNA,d\n'
	gpartition --by-value -k ts:epoch:hour -o e f
	[[ $(cd e && echo *) == '2024-01-31T08%3A00.csv 2024-02-01T00%3A00.csv _empty.csv' ]]
	holds e/2024-02-01T00%3A00.csv 'ts,k,v\n1706745600,x,b\n'
	prints 'v,part\na,2024-01\nb,2024-02\nc,2024-01\nd,_empty\n' gpartition --by-value -k ts:epoch:month --tag -f v,part f
}

@test "a table keeps its period and its epoch type, for queries and for extending" {
	put old 'ts,v\n1706688000,a\n1706745600,b\n'
	put new 'ts,v\n1706690000,c\n0,d\n'
	ghash-build -m multivalue -k ts:epoch:day -o t.ght old
	prints 'ts,v,v_2\n1706690000,c,a\n' ghash-query t.ght new
	ghash-build --extend=t.ght -o t.ght new
	ghash-build -m multivalue -k ts:epoch:day old new | cmp - t.ght
	prints '1706688000,a\n1706690000,c\n' ghash-query -e 1706659200 t.ght
	fails 2 '*' ghash-build --extend=t.ght -k ts:epoch:hour -o t.ght new
	ghash-build -m compacting -k 1:month -o ids.ght <<<$'2024-01-31\n2024-02-01\n2024-01-01T08:00'
	prints '0\t2\t2024-01-31\n1\t1\t2024-02-01\n' ghash-query --dump ids.ght
	prints '2024-02-29\t1\n' ghash-query ids.ght <<<$'2024-02-29\n2024-03-01'
}

@test "a table spells out its period or epoch type, so that a release without them refuses it" {
	for key in 1:day 2:epoch 2:epochms:year; do
		ghash-build -k $key -o t.ght <<<$'2024-01-31\t5'
		# The list of -k is the first string of the description, in ghash(5).
		cmp -i 40:0 -n $((${#key} + 1)) t.ght <(printf '%s\0' $key)
	done
}

@test "totals spill, and give the same bytes" {
	seq 30000 | awk '{ print $1 % 11000 "\t" $1 ".5" }' >f
	awk '{ sum[$1] += $2; n[$1]++ } END { for (k in sum) printf "%.1f\t%d\t%d\n", sum[k], n[k], k }' f | sort -rn >want
	observe 0 gtopk --sum 2 --distinct 2 -k 1 -n all --memory=256K --stats f
	cmp want "$BATS_TEST_TMPDIR/stdout"
	(($(figure spilled) > 0))
}

@test "the distinct values of one key spill" {
	{ seq 30000 && seq 20000 40000; } >f
	warns '*' '40000\t50001\n' gtopk --distinct 1 --count --memory=256K --stats f
	(($(figure spilled) > 0))
}


@test "the totals of no binary records print no header either" {
	gtopk -b a:u8 --sum a --to csv </dev/null >out
	[[ ! -s out ]]
}

# Fixed-width binary records.
load helper
load oracle/expect

# records FORMAT ROW...: writes each row, a Python tuple, in a format of Python's struct.
records() {
	python3 -c 'import struct, sys
from math import inf, nan
for row in sys.argv[2:]:
    sys.stdout.buffer.write(struct.pack(sys.argv[1], *eval(f"({row},)")))' "$@"
}

@test "records come out as they went in, padding and all" {
	put f 'a\n\r\x01\x00b",\x00\x01c\x00\x00\xff\xff'
	prints 'b",\x00\x01a\n\r\x01\x00c\x00\x00\xff\xff' gtopk --binary=b1,x2,v:i16 -k v f
}

@test "padding is no column, and the key defaults to column 1" {
	put f '\x09\x01\x09\x05\x00\x02\x00\x04'
	prints '2,4\n1,5\n' gtopk -b x1,u8,x1,u8 --to=csv f
	prints '1,5\n2,4\n' gtopk -b x1,u8,x1,u8 -k 2 --to=csv f
	fails 1 'f:1: *no column 3*' gtopk -b x1,u8,x1,u8 -k 3 f
	fails 1 "f:1: *'score'*'id', 'c2'" gtopk -b id:u8,u8 -k score f
}

@test "be makes a column big-endian, and no integer is reserved" {
	put f '\x00\x00\x00\x01\x80\x00\x00\x00\xff\xff\xff\xff\x00\x00\x00\x00'
	prints '4294967295\n2147483648\n1\n0\n' gtopk -b u32be --nulls=drop --to=tsv f
	prints '1\n0\n-1\n-2147483648\n' gtopk -b i32be --nulls=drop --to=tsv f
	prints '16777216\n128\n0\n-1\n' gtopk -b i32 --to=tsv f
}

@test "every NaN is null, and -0 equals 0" {
	records '<If' '1, -0.0' '2, nan' '3, -inf' '4, 0.0' '5, -nan' '6, 1e-45' >f
	prints '6,1e-45\n1,-0\n4,0\n3,-inf\n2,nan\n5,nan\n' gtopk -b u32,f32 -k 2 --to=csv f
	prints '2,-0\n2,nan\n' gtopk -b u32,f32 -c -n 2 -k 2 --to=csv f
}

@test "bN compares as bytes, and prints without its trailing NULs" {
	put f 'a\x00\x00\xff\x00\x00a\x00b\x00\x00\x00a,"'
	prints '\xff\n"a,"""\na\x00b\na\n\n' gtopk -b b3 --to=csv f
}

@test "--null makes sentinels null, in each column's own type" {
	records '<hf' '-999, 1' '5, 0.1' '7, -999' '8, 2' >f
	prints '8,2\n' gtopk -b i16,f32 -k 1,2 --null=-999 --null=0.1 --nulls=drop --to=csv f
	put f '\xff\x01'
	prints '255\n1\n' gtopk -b u8 --null=-1 --null=511 --nulls=drop --to=tsv f
}

@test "--null=min is each signed type's minimum and the least normal float" {
	records '<bqfdB' '-128, 0, 0, 0, 1' '0, -2**63, 0, 0, 2' '0, 0, 2**-126, 0, 3' '0, 0, 0, 2**-1022, 4' \
		'-127, 1 - 2**63, -inf, -2**-1022, 0' >f
	tail -c 22 f >last
	gtopk -b i8,i64,f32,f64,u8 -k 1-5 --null=min --nulls=drop f | cmp - last
}

@test "a --null that no column can hold is status 2" {
	fails 2 "--null: 'INT_MIN' *" gtopk -b i32 --null=INT_MIN </dev/null
	put f 'zzab'
	prints 'abzz' gtopk -b b2 --null=zz f
}

@test "a layout that cannot be read, or a key with a type of its own, is status 2" {
	for layout in '' u7 f16 i128 b0 b2be u32le 'u8,' id id: x4 b99999999999; do
		fails 2 '--binary: *' gtopk -b "$layout" </dev/null
	done
	fails 2 '*layout*' gtopk -b u8 -k 1:str </dev/null
}

@test "a partial last record is an error with its number, in each input" {
	put f 'aabbc'
	put g 'c'
	fails 1 'f:3: *1 of its 2 bytes*' gtopk -b u16 --bad-rows=skip -o out f g
	GFILTERS_CHUNK=1 fails 1 '(stdin):3: *' gtopk -b u16 -o out < <(cat f)
	only_files f g
}

@test "records are decompressed by their name only" {
	needs zstd
	printf '\x01\x02' | gzip >f.gz
	printf '\x03' | zstd >f.zst
	prints '\x03\x02\x01' gtopk -b u8 f.gz f.zst
	prints '\x1f\x8b' gtopk -b x1,u8 -n 1 <(head -c 2 f.gz)
	put marked '\xef\xbb\xbf'
	prints '\xbb\xbf\xef' gtopk -b u8 -a marked
	mv marked plain.gz
	fails 1 'plain.gz*: *gzip*' gtopk -b u8 plain.gz
}

@test "records are refused on a terminal, and --to prints them there" {
	put f '\x07'
	on_terminal() {
		python3 -c 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))' "$@" </dev/null
	}
	run -2 on_terminal gtopk -b u8 f
	[[ $output == 'gtopk: '*terminal*--to* ]]
	prints '7\r\n' on_terminal gtopk -b u8 --to=tsv f
}

@test "--to prints a header when the layout has names, even with no record" {
	put f '\x01\x02'
	prints 'id\tc2\trank\n1\t2\t1\n' gtopk -b id:u8,u8 --rank --to=tsv f
	prints '"a,b"\n' gtopk -b 'a\,b:u8' --to=csv </dev/null
}

@test "floats print in the shortest form that reads back" {
	records '<d' inf 1e16 1e15 3 0.1 0.0001 0.00001 -0.0 nan >f
	prints 'inf\n1e+16\n1000000000000000\n3\n0.1\n0.0001\n1e-05\n-0\nnan\n' gtopk -b f64 --to=tsv f
	records '>f' 16777216 0.1 | prints '16777216\n0.1\n' gtopk -b f32be --to=tsv
}

@test "count and rank are little-endian u64" {
	put f 'xaybzb'
	gtopk -b u8,b1 -c -k 2 --rank f | cmp - <(records '<QcQ' '2, b"b", 1' '1, b"a", 2')
	gtopk -b b1,b1 -g 2 -n 1 --rank f | cmp - <(records '<2sQ' 'b"xa", 1' 'b"zb", 1')
}

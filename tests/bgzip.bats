#!/usr/bin/env bats
# bgzip members are inflated on all threads, and must read as any other gzip data does.
load helper

# Writes standard input as bgzip members of $1 bytes each, and the empty one that ends a file.
bgzf() {
	python3 -c '
import struct, sys, zlib
data, step = sys.stdin.buffer.read(), int(sys.argv[1])
for block in [data[at:at + step] for at in range(0, len(data), step)] + [b""]:
    packer = zlib.compressobj(wbits=-15)
    body = packer.compress(block) + packer.flush()
    header = bytes.fromhex("1f8b08040000000000ff060042430200") + struct.pack("<H", len(body) + 25)
    sys.stdout.buffer.write(header + body + struct.pack("<II", zlib.crc32(block), len(block)))
' "$1"
}

@test "bgzip members give the rows that gzip gives, at any member and chunk size" {
	seq 60000 | awk '{print $1 * 7919 % 10007 "\t" $1}' >rows
	sort -s -k1,1nr rows >expected
	for member in 997 65280; do
		bgzf $member <rows >rows.gz
		gzip -dc rows.gz | cmp - rows
		for chunk in 4K 70K 1M; do
			GFILTERS_CHUNK=$chunk gtopk --threads=3 -n all -k 1 rows.gz | cmp - expected
		done
		gpartition --round-robin=1 --select=0 < <(cat rows.gz) | cmp - rows
	done
}

@test "bgzip and ordinary members may follow each other" {
	{
		seq 30000 | bgzf 5000
		seq 30001 90000 | gzip
		seq 90001 120000 | bgzf 5000
	} >mixed.gz
	gtopk --threads=3 -a -n all mixed.gz | cmp - <(seq 120000)
}

@test "a damaged or cut bgzip member is an error" {
	seq 20000 | bgzf 9000 >good.gz
	head -c -100 good.gz >cut.gz
	run -1 gtopk -o out cut.gz
	[[ $output == 'gtopk: cut.gz: the gzip data is truncated'* ]]
	# From the end: the last rows' stated size, their checksum, and their data.
	for back in 31 32 36 200; do
		python3 -c "b = bytearray(open('good.gz', 'rb').read()); b[-$back] ^= 4; open('bad.gz', 'wb').write(b)"
		run -1 gtopk -o out bad.gz
		[[ $output == 'gtopk: bad.gz: the gzip data is '* ]]
	done
	[ ! -e out ]
}

@test "gzip output is bgzip's blocks, which tabix can index" {
	seq 60000 | awk '{print "chr" int($1 / 20000) "\t" $1 "\t" $1 + 1}' >rows.bed
	for level in 1 3 4; do
		gpartition --round-robin=1 --select=0 --level=$level -o out.GZ rows.bed
		gzip -dc <out.GZ | cmp - rows.bed
		tabix -f -p bed out.GZ 2>said
		[[ $(tabix out.GZ chr2:45001-45001) == $'chr2\t45000\t45001' && ! -s said ]]
	done
}

@test "bytes that do not compress fit their blocks" {
	python3 -c 'import random, sys; random.seed(1); sys.stdout.buffer.write(random.randbytes(130560))' >noise
	for level in 1 2 3 9; do
		gpartition -b b1020 --round-robin=1 --select=0 --level=$level -o out.gz noise
		bgzip -dc out.gz | cmp - noise
	done
}

@test "every output and part has one end marker, at its end" {
	bgzip </dev/null >marker
	seq 90000 | gpartition --range=50000,1e6 --gzip -o parts
	seq 90000 | gtopk -n all -o sorted.gz
	for file in parts/*.gz sorted.gz; do
		python3 -c 'import sys
data, marker = (open(name, "rb").read() for name in sys.argv[1:])
sys.exit(data.find(marker) != len(data) - len(marker))' "$file" marker
	done
}

@test "rows that come a few at a time are compressed together" {
	seq 100000 >rows
	GFILTERS_CHUNK=1K gpartition --threads=3 --round-robin=1 --select=0 -o out.gz rows
	gzip -dc out.gz | cmp - rows
	(($(wc -c <out.gz) * 5 <= $(gzip -6 <rows | wc -c) * 6))
}

@test "a file that is cut between two blocks is an error, wherever it stands" {
	for rows in 9 150000; do
		seq $rows | bgzf 60000 >whole.gz
		head -c -28 whole.gz >cut.gz
		run -1 gtopk -o out whole.gz cut.gz whole.gz
		[[ $output == "gtopk: cut.gz: "*'cut short'* ]]
		run -1 gtopk -o out < <(echo 1 | gzip && cat cut.gz)
		[[ $output == "gtopk: (stdin): "*'cut short'* ]]
		run -1 gtopk -o out < <(cat cut.gz && echo 1 | gzip)
		[[ $output == "gtopk: (stdin): "*'cut short'* ]]
	done
	[[ ! -e out ]]
}

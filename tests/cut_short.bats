# Compressed files of our own show a cut between any two frames.
load helper
load oracle/expect

# The offset of each frame of a zstd file but the first, by the layout of RFC 8878.
boundaries() {
	python3 -c 'import sys
data, at = open(sys.argv[1], "rb").read(), 0
number = lambda at, size: int.from_bytes(data[at : at + size], "little")
while at < len(data):
    if at: print(at)
    if number(at, 4) != 0xFD2FB528:
        at += 8 + number(at + 4, 4)
        continue
    flags, is_last = data[at + 4], False
    at += 5 + (not flags & 32) + [flags >> 5 & 1, 2, 4, 8][flags >> 6]
    while not is_last:
        block = number(at, 3)
        at, is_last = at + 3 + (1 if block >> 1 & 3 == 1 else block >> 3), block & 1
    at += flags & 4' "$1"
}

# shows_cuts FILE: it has several frames, and a cut between any two is an error, in a file and in a pipe.
shows_cuts() {
	local at cuts
	cuts=$(boundaries "$1")
	[[ $cuts ]]
	zstd -tq "$1"
	for at in $cuts; do
		head -c "$at" "$1" >cut.zst
		fails 1 'cut.zst: *cut short*' gtopk --count -o out cut.zst
		fails 1 '(stdin): *cut short*' gtopk --count --threads=1 -o out < <(cat cut.zst)
	done
	[[ ! -e out ]]
}

@test "zstd of several frames, from rows, pages and a pipe" {
	needs zstd
	seq 120000 >f
	GFILTERS_CHUNK=200K gpartition -f 1 -o rows.zst f
	GFILTERS_CHUNK=8M gpartition -f 1 -o chunk.zst f f
	gtopk -n all -o sorted.zst f
	mkfifo live.zst
	gpartition -f 1 -o live.zst <<<1 &
	cat live.zst >piped.zst
	for file in rows.zst chunk.zst sorted.zst piped.zst; do shows_cuts $file; done
	zstd -dc rows.zst | cmp - f
	# Polars knows zstd by this.
	[[ $(od -An -tx1 -N4 rows.zst) == ' 28 b5 2f fd' ]]
}

@test "zstd of one frame has no marks" {
	needs zstd
	for rows in 0 1 20000; do
		seq $rows >f
		GFILTERS_CHUNK=1M gpartition -f 1 -o f.zst f
		gpartition --rows 15000 --zstd -o parts$rows f
		zstd -dc f.zst | cmp - f
		for file in f.zst $(find parts$rows -name '*.zst'); do [[ -z $(boundaries "$file") ]]; done
	done
}

@test "parts of rows and of a matrix, which --merge checks too" {
	needs zstd
	seq 90000 | gpartition --hash 2 --zstd -o parts
	shows_cuts parts/part-00001.txt.zst
	{ printf '%s\n' '%%MatrixMarket matrix coordinate real general' '40000 1 40000' && seq -f '%g 1 5' 40000; } >m.mtx
	gpartition --matrix=NONE --zstd -o matrix m.mtx
	gpartition --merge matrix | cmp - m.mtx
	shows_cuts matrix/1.mtx.zst
	cp cut.zst matrix/1.mtx.zst
	observe 1 gpartition --merge matrix
}

@test "whole files may follow each other, and a cut one shows before another" {
	needs zstd
	seq 120000 | GFILTERS_CHUNK=200K gpartition -f 1 -o f.zst
	echo 1 | zstd >other.zst
	cat f.zst other.zst f.zst other.zst >all.zst
	prints '240002\n' gtopk --count --sum 1 -f 1 all.zst
	for at in $(boundaries f.zst); do
		for next in f.zst other.zst; do
			{ head -c "$at" f.zst && cat $next; } >cut.zst
			fails 1 'cut.zst: *cut short*' gtopk cut.zst
		done
	done
}

@test "a cut inside a frame of any codec is called so" {
	needs zstd xz bzip2
	for pack in gzip zstd xz bzip2; do
		seq 1000 | $pack | head -c -9 >short
		fails 1 'short: *cut short*' gtopk short
	done
}

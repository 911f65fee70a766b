# Chunks that are grids, or nearly, are split alike at every vector level, and as awk splits them.
load helper

export GFILTERS_SHORTCUTS=1

# rows WIDTH FLAW ROW: 40 rows of numbers, of which that one has the flaw.
rows() {
	awk -v width="$1" -v flaw="$2" -v flawed="$3" 'BEGIN {
		for (row = 1; row <= 40; row++) {
			here = row == flawed ? flaw : ""
			fields = width - (here == "balanced") + (flaw == "balanced" && row == flawed % 40 + 1)
			line = here == "empty" ? "" : here == "quote" ? "\"7\"" : here == "inch" ? "7\"" : row
			for (i = 2; i <= fields; i++)
				line = line "," (row * i * 37) % (10 ^ (1 + (row + i) % 4))
			if (here == "blank")
				gsub(/[^,]/, "", line)
			printf "%s%s\n", line, (flaw == "lf" || flaw == "all-crlf") != (here ~ /^(crlf|lf)$/) ? "\r" : ""
		}
	}'
}

# agree FLAW: the last and first field of each good row, and the bad rows, for every width of a grid and one more.
agree() {
	local width level
	for width in {1..32}; do
		rows "$width" "$1" $((width % 8 ? 2 + width * 7 % 37 : $([[ $1 == balanced ]] && echo 39 || echo 40))) >f.csv
		awk -F, -v width="$width" 'BEGIN { printf "" >"want-bad" }
			{ row = $0; end = sub(/\r$/, "") ? "\r" : "" }
			width > 1 && /^,*$/ { next }
			(NF ? NF : 1) != width { print row >"want-bad"; next }
			{ print ($width $1 == "" ? "\"\"" : $width) "," $1 end }' f.csv >want
		for level in scalar ''; do
			env ${level:+GFILTERS_SIMD=$level} gpartition -f "$width,1" --stats --rejects=bad f.csv >got 2>said
			echo "width $width, level $level"
			cmp got want
			cmp bad want-bad
			# Only AVX-512 has grids, and they are at most 31 wide.
			[[ ! $1 =~ ^(none|all-crlf)$ || $width == 32 || $(<said) != device=cpu*simd=avx512* ]] ||
				[[ $(<said) == *' grid_rows=40 '* ]]
		done
	done
}

@test "a grid" { agree none; }
@test "a grid with CRLF" { agree all-crlf; }
@test "one CRLF among LFs" { agree crlf; }
@test "one LF among CRLFs" { agree lf; }
@test "an empty first field" { agree empty; }
@test "a blank row" { agree blank; }
@test "a short row and a long row that balance" { agree balanced; }
@test "one quoted field" { agree quote; }
@test "one quote inside a field" { agree inch; }

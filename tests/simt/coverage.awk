# Reads `gcov --stdout`, lists the lines of kernels/ that never ran, and fails if fewer than `least` percent did.
# A template or a header is listed several times, and a line counts if any of its copies ran.
BEGIN { FS = ":" }

$3 == "Source" && $2 == 0 { file = $4 }

file ~ /^kernels\// && $1 ~ /^ *(#####|=====|[0-9]+\*?)$/ {
	ran[file ":" ($2 + 0)] += $1 ~ /[0-9]/
}

END {
	for (line in ran) {
		lines++
		if (ran[line])
			covered++
		else
			print line ": never ran" | "sort -V"
	}
	close("sort -V")
	printf "kernels/: %d of %d lines ran (%.1f%%)\n", covered, lines, lines ? 100 * covered / lines : 0
	exit !lines || 100 * covered < least * lines
}

# Fails if a source includes a header from a layer that it may not use. Arguments are paths from the top folder.
BEGIN {
	may["row"] = ""
	may["base"] = "row"
	may["backend.h"] = "base row"
	may["cpu"] = may["kernels"] = may["io"] = "backend.h " may["backend.h"]
	may["table"] = may["matrix"] = "io " may["io"]
	may["op"] = "table matrix " may["table"]
	may["cmd"] = "op cpu kernels " may["op"]
}

function layer(path) {
	sub(/^(\.\.\/)*(lib\/)?/, "", path)
	sub(/\/.*/, "", path)
	return path
}

function refuse(why) {
	print FILENAME ":" FNR ": " why
	status = 1
}

FNR == 1 {
	from = layer(FILENAME)
	if (!(from in may))
		refuse("the layer " from " is not in tests/includes.awk")
}

/^#[ \t]*include/ {
	split($0, parts, /["<>]/)
	header = parts[2]
	if (header ~ /^(cuda|cub\/)/ && from != "kernels")
		refuse("only kernels may include " header)
	beside = header !~ /\// && header != "backend.h"
	if (/"/ && !beside && !index(" " from " " may[from] " ", " " layer(header) " "))
		refuse(from " may not include " header)
}

END { exit status }

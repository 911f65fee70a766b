# Checks of one command's status and exact output. Each leaves its standard error in $said.

# Runs a command, with its standard output in a file outside the test's folder.
observe() {
	local want=$1 got=0
	shift
	"$@" >"$BATS_TEST_TMPDIR/stdout" 2>"$BATS_TEST_TMPDIR/stderr" || got=$?
	said=$(<"$BATS_TEST_TMPDIR/stderr")
	((got == want)) || complain "$*: status $got, not $want: $said"
}

complain() {
	echo "$1" >&2
	return 1
}

# warns PATTERN BYTES COMMAND...: status 0, a message that fits the pattern, and BYTES as printf %b reads them.
warns() {
	local pattern=$1 bytes=$2
	shift 2
	observe 0 "$@" || return
	printf %b "$bytes" | cmp -s - "$BATS_TEST_TMPDIR/stdout" ||
		complain "$*: printed"$'\n'"$(head -c 2000 "$BATS_TEST_TMPDIR/stdout" | cat -A)" || return
	# shellcheck disable=SC2053 # It is a pattern.
	[[ $said == $pattern ]] || complain "$*: said: $said"
}

# prints BYTES COMMAND...: the same, in silence.
prints() {
	warns '' "$@"
}

# fails STATUS PATTERN COMMAND...: the message is the command's name, a colon, a space and the pattern.
fails() {
	local want=$1 pattern=$2
	shift 2
	observe "$want" "$@" || return
	[[ $said == "$1: "$pattern ]] || complain "$*: said: $said"
}

# never_said PATTERN
never_said() {
	[[ $said != *$1* ]] || complain "said: $said"
}

# figure NAME: its value in the line that --stats printed.
figure() {
	[[ " ${said##*$'\n'} " =~ \ $1=([^ ]*)\  ]] && echo "${BASH_REMATCH[1]}"
}

# put FILE BYTES
put() {
	printf %b "$2" >"$1"
}

# holds FILE BYTES
holds() {
	printf %b "$2" | cmp - "$1"
}

# only_files NAME...: the test's folder has these, in this order, and no other.
only_files() {
	local -a names
	mapfile -t names < <(find . -mindepth 1 -printf '%P\n' | sort)
	[[ ${names[*]} == "$*" ]] || complain "the folder has: ${names[*]}"
}

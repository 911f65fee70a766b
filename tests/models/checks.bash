# Checks for the tests of tables and parts. Text arguments take printf's backslash escapes.
MODELS=$ROOT/tests/models

model() {
	python3 -B "$MODELS/$1.py" "${@:2}"
}

# Sets standard input for the checks that follow.
given() {
	printf %b "$1" >"$BATS_TEST_TMPDIR/stdin"
}

# Builds t.ght from this text, with these options.
table() {
	ghash-build "${@:2}" -o t.ght < <(printf %b "$1")
}

holds() {
	diff <(printf %b "$2" | cat -A) <(cat -A "$1")
}

# Every path below a directory, hidden ones too, on one line.
listing() {
	(
		shopt -s globstar dotglob nullglob
		cd "${1:-.}" && echo **
	)
}

snapshot() {
	local path
	shopt -s globstar dotglob nullglob
	for path in **; do
		if [[ -f $path ]]; then cksum "./$path"; else echo "$path"; fi
	done
}

# Runs a command, and expects its status and a pattern for all that it says on standard error.
ends() {
	local actual=0 message
	: >>"$BATS_TEST_TMPDIR/stdin"
	"${@:3}" <"$BATS_TEST_TMPDIR/stdin" >"$BATS_TEST_TMPDIR/stdout" 2>"$BATS_TEST_TMPDIR/stderr" || actual=$?
	message=$(<"$BATS_TEST_TMPDIR/stderr")
	# shellcheck disable=SC2053
	[[ $actual == "$1" && $message == ${2:+$3: }$2 && $message != *$'\n'* ]] && return
	echo "status $actual: $message"
	return 1
}

printed() {
	holds "$BATS_TEST_TMPDIR/stdout" "$1"
}

# Expects a silent success with just this output.
prints() {
	ends 0 '' "${@:2}" && printed "$1"
}

# Expects this status and message, and that no file has changed or been left behind.
refused() {
	local before after
	before=$(snapshot)
	ends "$@" && after=$(snapshot) && diff <(echo "$before") <(echo "$after")
}

# Gives a command a terminal for its output, and discards what appears there.
on_terminal() {
	python3 -c 'import os, pty, sys; master, slave = pty.openpty(); os.dup2(slave, 1)
os.set_inheritable(master, True); os.execvp(sys.argv[1], sys.argv[1:])' "$@"
}

# Waits for a command to succeed, for up to 20 seconds.
eventually() {
	local tries
	for ((tries = 0; tries < 400; tries++)); do
		"$@" >/dev/null 2>&1 && return
		sleep .05
	done
	"$@"
}

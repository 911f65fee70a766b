# What the faults*.bats files share.

tables() { python3 -B "$ROOT/tests/faults/tables.py" "$@"; }

# Succeeds if the folder holds exactly these names, hidden ones included.
only() { diff <(find . -mindepth 1 -maxdepth 1 -printf '%P\n' | sort) <(printf '%s\n' "$@" | sort); }

# Waits for a condition. The limit is only there to end a test that has already failed.
await() {
	for _ in {1..6000}; do
		"$@" && return
		sleep 0.01
	done
	return 1
}

# Starts a command in the background, as $child. What the test writes to descriptor $feed is its input.
start_fed() {
	mkfifo "$BATS_TEST_TMPDIR/feed"
	"$@" <"$BATS_TEST_TMPDIR/feed" 3>&- &
	child=$!
	exec {feed}>"$BATS_TEST_TMPDIR/feed"
	rm "$BATS_TEST_TMPDIR/feed"
}

# Ends that input, and checks the command's status.
finish_fed() {
	local status=0
	exec {feed}>&-
	wait "$child" || status=$?
	[[ $status == "$1" ]]
}

# Runs a command in 600 MB of address space, unless this build cannot even start in that, as under a sanitizer.
capped() (
	export GFILTERS_THREADS=2
	if (ulimit -c 0 -v 600000 && gtopk <<<1) &>/dev/null; then
		ulimit -v 600000
	fi
	"$@"
)

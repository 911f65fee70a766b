# A failure travels down a pipeline of our commands.
# shellcheck disable=SC2154 # said is set by the checks
load helper
load oracle/expect
load faults/helper

BEFORE='*: the command before this one failed*| cat |*'

# Prints rows, and then fails.
half() {
	printf '1\t2\n3\t4\n'
	gtopk missing 2>/dev/null
}

@test "after a failure no command replaces, appends, marks as seen or starts anything" {
	printf '1\t9\n' | tee out >rows.tsv
	ghash-build -k 1 -o t.ght rows.tsv
	gpartition --hash 2 -k 1 -o d rows.tsv
	before=$(find . -type f -exec cksum {} + | sort)
	for command in 'gtopk -o out' 'gtopk -n 0 --allow-empty -o new' 'gpartition -f 1 --rejects=out' 'ghash-build -o t.ght' \
		'ghash-build --print=new --extend=t.ght -o t.ght' 'ghash-query -o out t.ght' 'ghash-query -q t.ght' \
		'ghash-query -k 1 -o out - rows.tsv' 'gpartition --hash 2 -k 1 --append -o d' 'gpartition --quantiles 2 --force -o d' \
		'gpartition --rows 1 --filter=>ran' 'gpartition --matrix=NONE --force -o d' 'gtopk -b u8 -o out' \
		'gtopk --encoding=latin1 --comment=# -o out'; do
		read -ra words <<<"$command"
		fails 1 "$BEFORE" "${words[@]}" < <(half)
	done
	fails 1 "/dev/fd/$BEFORE" gtopk -o out rows.tsv <(half) rows.tsv
	fails 1 "$BEFORE" gtopk -o out < <(echo 1 | gzip && gtopk --bogus 2>/dev/null)
	fails 1 "$BEFORE" ghash-query --dump - < <(ghash-build rows.tsv && gtopk missing 2>/dev/null)
	[[ $(find . -type f -exec cksum {} + | sort) == "$before" ]]
}

@test "it travels along any number of commands, and cat cuts the link" {
	fails 1 "$BEFORE" gtopk < <(half | gpartition -f 1 2>/dev/null | ghash-build --print=new 2>/dev/null)
	prints '3\t4\n1\t2\n' gtopk < <(half | cat)
}

@test "bad usage, a guard and a failure after the last row all count" {
	seq 3 >f
	for command in 'gtopk --bogus' 'gtopk f -n' 'gpartition f' 'ghash-query' 'gtopk --threads=0 -o -' 'gtopk --min-rows=4 f' \
		'gtopk -o /dev/stdout missing' 'gtopk -o out --rejects=- missing' 'ghash-build --print=new -o /dev/full f' \
		'gpartition --rows 1 --filter=false f'; do
		read -ra words <<<"$command"
		fails 1 "$BEFORE" gtopk < <("${words[@]}" 2>/dev/null)
	done
	fails 1 "$BEFORE" gtopk < <(gtopk -o /dev/fd/7 missing 7>&1 >/dev/null 2>&1)
}

@test "a command whose output goes elsewhere leaves the pipe alone" {
	for command in 'gtopk -o out' 'gtopk --bogus -o out' 'ghash-query -q' 'ghash-query --verify' 'ghash-build -o t.ght' \
		'ghash-build --print=new -o new.txt' 'gpartition --rows 1 -o d'; do
		read -ra words <<<"$command"
		prints '5\n' gtopk < <("${words[@]}" missing 2>/dev/null || echo 5)
	done
}

@test "status 3, --help and --version are no failures" {
	echo a | ghash-build -o t.ght
	prints '1\ta\n' gtopk --count < <(ghash-query -e a -e z t.ght)
	observe 0 gtopk --count < <(gtopk --help && gtopk --version)
}

@test "a named FIFO is neither marked nor believed" {
	mkfifo -m 600 plain
	mkfifo -m 777 open
	chmod +t open
	for fifo in plain open; do
		half >$fifo 3>&- &
		prints '3\t4\n1\t2\n' gtopk $fifo
	done
	[[ $(stat -c %a plain open) == $'600\n1777' ]]
}

# killed SIGNAL: a command that has printed a row when it gets the signal.
killed() {
	local pid feed
	mkfifo "feed$1" "copy$1"
	gpartition -f 1 --rejects="copy$1" --where '1>0' <"feed$1" &
	pid=$!
	exec {feed}>"feed$1"
	printf '1\nx\n' >&"$feed"
	read -r <"copy$1"
	kill "-$1" $pid
	wait $pid 2>/dev/null || true
}

@test "a kill counts, whichever commands share the pipe before, beside or after it" {
	fails 1 "$BEFORE" gtopk < <(killed KILL)
	fails 1 "$BEFORE" gtopk < <(killed TERM)
	rm feed* copy*
	fails 1 "$BEFORE" gtopk < <(gtopk <<<1 && killed KILL && gtopk <<<2)
	rm feed* copy*
	fails 1 "$BEFORE" gtopk < <({ await test -e over && echo 1; } | gtopk & killed KILL && touch over)
	fails 1 "$BEFORE" gtopk < <(half || gtopk <<<$'5\t6')
}

@test "many commands that succeed side by side are a whole input" {
	for _ in {1..5}; do
		prints '40\n' gtopk --count --sum 1 -f 1 < <(for n in {1..40}; do gtopk <<<"$n" & done)
	done
}

@test "a command that prints nothing of a whole input is a whole input, and of an empty one is not" {
	seq 3 >f
	quiet() { gpartition --where '1>5' "$1" | gpartition -f 1; }
	for command in 'gtopk -o out' 'gpartition --quantiles 2 --force -o d' 'ghash-build -o t.ght'; do
		read -ra words <<<"$command"
		"${words[@]}" f
		fails 1 '*--allow-empty*' "${words[@]}" < <(quiet /dev/null)
		fails 1 '*--allow-empty*' "${words[@]}" < <(quiet f | cat)
		fails 1 '*--min-rows*' "${words[@]}" --min-rows=1 < <(quiet f)
		prints '' "${words[@]}" <(quiet f)
		"${words[@]}" f
		prints '' "${words[@]}" < <(quiet f)
	done
	[[ ! -s out ]]
	prints '1\n2\n3\n' ghash-query -v <(quiet f) f
	prints '1\n2\n3\n' ghash-query -v -k 1 - f < <(quiet f)
	observe 1 ghash-query -v <(quiet /dev/null) f
}

@test "a command that may not mark its pipe carries on" {
	((EUID == 0)) || skip 'only root can be another user'
	# The program is run through its descriptor, since that user cannot enter our folders.
	setpriv --reuid=65534 /proc/self/fd/7 --version 7<"$(command -v gtopk)" >/dev/null || skip 'no such user here'
	prints '2\n1\n' gtopk < <(seq 2 | setpriv --reuid=65534 /proc/self/fd/7 7<"$(command -v gtopk)")
}

@test "whichever stage is killed at whatever moment, the output is the old one or the whole new one" {
	python3 -B "$ROOT/tests/faults/kills.py"
}

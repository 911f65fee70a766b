# Failures that need no injector: full disks, closed pipes, signals, and files that change during a run.
# shellcheck disable=SC2154 # start_fed sets $feed
load helper
load faults/helper

@test "gzip input that is cut at any length publishes nothing" {
	seq 12 | gzip >whole
	for ((size = 2; size < $(wc -c <whole); size++)); do
		run -1 ghash-build -o t.ght < <(head -c $size whole)
		[[ $output == 'ghash-build: (stdin): the gzip data is truncated'* ]]
	done
	only whole
}

@test "every command reports a full device" {
	seq 5 >f
	ghash-build -o t.ght f
	for command in ghash-build 'ghash-query t.ght' gtopk 'gpartition --hash 2 --tag'; do
		run -1 sh -c "$command f >/dev/full"
		[[ $output == *': (stdout): cannot write: No space left on device' ]]
	done
}

@test "a limit on file size keeps the old output, whether or not its signal is ignored" {
	seq 20000 >f
	echo old >o
	run -1 bash -c "trap '' XFSZ; ulimit -f 8; exec gtopk -n all -o o f"
	[[ $output == 'gtopk: o: cannot write: File too large' ]]
	run -153 bash -c 'ulimit -c 0 -f 8; exec ghash-build -o t.ght f'
	run -1 bash -c "trap '' XFSZ; ulimit -f 8; exec gpartition --hash 2 -o d f"
	[[ $output == 'gpartition: d/part-0000'?'.txt: cannot write: File too large' ]]
	[[ $(<o) == old ]]
	only f o
}

@test "a closed pipe ends a run quietly, even if the signal was ignored, and leaves no rejects" {
	seq 300000 >f
	for disposition in - ''; do
		run -141 bash -o pipefail -c "trap '$disposition' PIPE; gpartition --hash 1 --select=0 --rejects=r f | head -n 1"
		[[ $output == 1 ]]
	done
	only f
}

@test "a closed standard descriptor is an error only if it is needed, and no file takes its place" {
	seq 5 >f
	run -1 sh -c 'gtopk f >&-'
	[[ $output == 'gtopk: (stdout): cannot write: Bad file descriptor' ]]
	run -1 sh -c 'ghash-build -o t.ght <&-'
	[[ $output == 'ghash-build: (stdin): cannot read: Bad file descriptor' ]]
	gtopk -n 1 --stats -o o f <&- >&- 2>&-
	[[ $(<o) == 5 ]]
	only f o
}

@test "pipes that do not block lose nothing" {
	seq 300000 >f
	unblocked='import os, sys; os.set_blocking(0, False); os.set_blocking(1, False); os.execvp(sys.argv[1], sys.argv[1:])'
	{ sleep 0.2 && cat f; } | python3 -c "$unblocked" gpartition --hash 1 --select=0 | { sleep 0.5 && cmp - f; }
}

@test "the output may be an input" {
	seq 5 >f
	gtopk -n 3 -o f f
	[[ $(<f) == $'5\n4\n3' ]]
	ghash-build -o t f
	ghash-query --dump -o t t
	[[ $(<t) == $'5\n4\n3' ]]
}

@test "input of no bytes keeps the old table" {
	ghash-build -o t.ght <<<a
	run -1 ghash-build -o t.ght </dev/null
	[[ $output == *--allow-empty* ]]
	[[ $(ghash-query --dump t.ght) == a ]]
}

@test "a bad row at the very end leaves no new parts, and keeps the old ones" {
	seq -f $'%g\tx' 50000 >f
	gpartition --hash 2 -o old f
	cp -r old copy
	echo short >>f
	for directory in old new; do
		run -1 gpartition --hash 4 -k 2 --force -o $directory f
		[[ $output == 'gpartition: f:50001: '* ]]
	done
	diff -r old copy
	only f old copy
}

@test "a signal in the middle of a run removes its temporary, and still ends it" {
	for signal in TERM HUP INT; do
		start_fed env --default-signal gpartition --hash 4 -o d
		seq 200000 >&"$feed"
		await test -d .d.gf-0
		kill -$signal "$child"
		finish_fed $((128 + $(kill -l $signal)))
		[[ -z $(ls -A) ]]
	done
}

@test "a hang-up that was ignored, as under nohup, stays ignored" {
	start_fed env --ignore-signal=HUP gtopk -o o
	await test -e .o.gf-0
	kill -HUP "$child"
	echo 7 >&"$feed"
	finish_fed 0
	[[ $(<o) == 7 ]]
}

@test "the next run removes what killed runs left, in any order, but not what a live run is using" {
	start_fed gtopk -o o
	await test -e .o.gf-0
	echo junk | tee .o.gf-1 >.o.gf-3
	gtopk -o o <<<1
	only o .o.gf-0
	echo 2 >&"$feed"
	finish_fed 0
	[[ $(<o) == 2 ]]
	only o
}

@test "a killed run that was extending a table does not hold up the next" {
	ghash-build -o t.ght <<<a
	start_fed ghash-build --extend=t.ght -o t.ght
	await test -e .t.ght.gf-lock
	kill -KILL "$child"
	finish_fed 137
	ghash-build --extend=t.ght -o t.ght <<<b
	[[ $(ghash-query --dump t.ght) == $'a\nb' ]]
	only t.ght
}

@test "runs that extend or create one table lose nothing" {
	for i in {1..6}; do
		{ sleep 0.1 && echo "$i"; } | ghash-build --extend=t.ght --create -o t.ght &
		children+=($!)
	done
	for child in "${children[@]}"; do wait "$child"; done
	ghash-query --dump t.ght | sort | cmp - <(seq 6)
	only t.ght
}

@test "of several runs that write one file or one directory, one wins whole" {
	for i in {1..4}; do
		seq -f "$i%05g" 20000 | gtopk -a -n all -o o &
		writers+=($!)
		seq -f "$i%05g" 20000 | gpartition --rows $((i * 1000)) --force -o d &
		writers+=($!)
	done
	for child in "${writers[@]}"; do wait "$child"; done
	seq -f "$(head -c 1 o)%05g" 20000 | cmp - o
	cat d/* | cmp - <(seq -f "$(head -c 1 d/part-00000.txt)%05g" 20000)
	only o d
}

@test "runs that race to make or replace one directory, or to extend one table, all succeed" {
	for round in {1..40}; do
		((round % 2)) || rm -r d
		racers=()
		for i in {1..5}; do
			seq 40 | gpartition --rows "$i" --force --no-sync -o d &
			racers+=($!)
			echo $((round * 5 + i)) | ghash-build --extend=t.ght --create --no-sync -o t.ght &
			racers+=($!)
		done
		for child in "${racers[@]}"; do wait "$child"; done
	done
	cat d/* | cmp - <(seq 40)
	ghash-query --dump t.ght | sort -n | cmp - <(seq 6 205)
	only d t.ght
}

@test "a run under flock(1) on its own directory does not wait for itself" {
	seq 3 | gpartition --rows 1 -o d
	seq 4 | flock d gpartition --rows 2 --force -o d
	cat d/* | cmp - <(seq 4)
	only d
}

@test "a file that is rotated before its second reading publishes nothing" {
	seq 100 >log
	start_fed gpartition --quantiles 2 -o d log - 2>message
	# More than a pipe holds, so the command is reading by the time this returns.
	seq 400000 >&"$feed"
	mv log log.1
	: >log
	finish_fed 1
	[[ $(<message) == 'gpartition: log: the file was replaced'* ]]
	only log log.1 message
}

@test "a directory that fills during the run is not replaced" {
	start_fed gpartition --hash 2 --force -o d 2>message
	await test -d .d.gf-0
	mkdir d
	echo precious >d/notes
	finish_fed 1
	[[ $(<d/notes) == precious && $(<message) == 'gpartition: d: '* ]]
	only d message
}

# Starts a query on t.ght, and returns once it has answered its first row.
start_query() {
	seq -f $'%g\told' 20000 | ghash-build -k 1 -o t.ght
	seq -f $'%g\tnew' 20000 >new
	start_fed ghash-query t.ght >answers 2>message
	echo 1 >&"$feed"
	await test -s answers
}

@test "a query keeps the table that it opened when a new one is put in place" {
	start_query
	ghash-build -k 1 -o t.ght new
	echo 20000 >&"$feed"
	finish_fed 0
	[[ $(<answers) == $'1\told\n20000\told' ]]
}

@test "a table that is truncated during a query is an error, not a crash" {
	start_query
	: >t.ght
	echo 20000 >&"$feed"
	finish_fed 1
	# A card has its own copy, so there the change is noticed and no read fails.
	[[ $(<message) == 'ghash-query: '*@(truncated|changed)' while in use'* ]]
}

@test "a table that is overwritten in place during a query is an error" {
	start_query
	ghash-build -k 1 -o new.ght new
	cp new.ght t.ght
	echo 1 >&"$feed"
	finish_fed 1
	[[ $(<message) == 'ghash-query: t.ght: '* ]]
}

# Copies f through a pipe, and runs this command while the copy waits, with most of f still to read.
change_while_reading() {
	GFILTERS_CHUNK=64K gpartition --threads=2 --hash 1 --select=0 f 2>message | { head -c 1 && "$@" && cat; } >copy
}

@test "an input that is truncated while it is read is an error" {
	seq -f %099g 60000 >f
	run -1 change_while_reading truncate -s 1000 f
	[[ $(<message) == 'gpartition: f: the file was truncated while it was being read' ]]
}

@test "an input that grows while it is read is read to its new end" {
	seq -f %099g 60000 >f
	change_while_reading sh -c 'seq 1000 >>f'
	cmp f copy
}

has_ended() { [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"; }

@test "a signal reaches what any thread of a --filter command has started" {
	[[ -e /proc/$$/task/$$/children ]] || skip 'the kernel lists no children'
	cat >threads.py <<-'END'
		import subprocess, threading
		for _ in range(40):
		    threading.Thread(target=subprocess.run, args=["echo $$ >>pids; exec sleep 100"], kwargs={"shell": True}).start()
	END
	gpartition --rows=1 --filter='python3 threads.py' <<<1 3>&- &
	await awk 'END { exit NR < 40 }' pids 2>/dev/null
	kill -TERM $!
	wait $! || [[ $? == 143 ]]
	while read -r pid; do await has_ended "$pid"; done <pids
}

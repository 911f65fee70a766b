#!/usr/bin/env bats
# The number of threads comes from the host, so many of them must fit limits that few do.
load helper

@test "many threads fit a limit on address space" {
	(ulimit -v 300000 && gtopk --version) || skip 'this build reserves more'
	seq 1500000 >rows
	(ulimit -s 8192 -v 300000 && gtopk -n 1 --threads=64 rows) | cmp - <(echo 1500000)
	(ulimit -s 8192 -d 200000 && gtopk -n all --threads=1024 rows) | cmp - <(tac rows)
}

@test "many inputs on many threads fit a limit on open files" {
	seq -f %0100g 70000 >rows
	split -l 700 rows plain
	for file in plain*; do gzip -1 <"$file" >"packed$file"; done
	for kind in plain packed; do
		(ulimit -n 12 && gpartition --round-robin=1 --select=0 --threads=64 "$kind"*) | cmp - rows
	done
	(ulimit -n 32 && gpartition --rows=500 --threads=64 --no-sync --rejects=bad -o parts packed* plain*)
	cat parts/* | cmp - <(cat rows rows)
}

@test "the default --memory follows a control group's memory.high" {
	unshare -m true || skip 'this needs a mount namespace'
	seq 400000 >rows
	unshare -m sh -c 'mount -t tmpfs none /sys/fs/cgroup && echo 0::/ >groups &&
		mount --bind groups /proc/$$/cgroup && echo 4000000 >/sys/fs/cgroup/memory.high &&
		exec gtopk -n all --stats rows' 2>stats | cmp - <(tac rows)
	grep -q ' spilled=[1-9]' stats
}

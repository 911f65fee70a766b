# Directories of parts on file systems that cannot exchange two names, or whose locks do not reach other hosts.
# shellcheck disable=SC2154 # start_fed sets $feed and $child
load helper
load faults/helper
load models/checks

EINVAL=22 ENOSYS=38 EOPNOTSUPP=95 EXDEV=18
P=(gpartition --by-value -k k --no-sync)

setup_file() { cc -D_GNU_SOURCE -shared -fPIC -o "$BATS_FILE_TMPDIR/nfs.so" "$ROOT/tests/faults/nfs.c"; }

# on_nfs VARIABLE=VALUE... COMMAND...: faults/nfs.c lists the variables.
on_nfs() { env LD_PRELOAD="$BATS_FILE_TMPDIR/nfs.so" EXCHANGE_ERROR=$EINVAL "$@"; }
start_on_nfs() { start_fed env LD_PRELOAD="$BATS_FILE_TMPDIR/nfs.so" EXCHANGE_ERROR=$EINVAL "$@"; }

row() { printf 'k,v\n%s\n' "$1"; }
rows_of() { gpartition --to=csv "$1" | sed 1d | paste -sd ' '; }

# Leaves d, which had the row a,1, as a kill before this rename of an append of a,2 does.
killed_at() {
	rm -rf d
	row a,1 | "${P[@]}" -o d
	run -137 on_nfs AT_RENAME="$1 9" "${@:2}" "${P[@]}" --append -o d < <(row a,2)
}

@test "two renames stand in for an exchange, however that is refused" {
	for error in $EINVAL $ENOSYS $EOPNOTSUPP $EXDEV; do
		row a,1 | on_nfs EXCHANGE_ERROR="$error" "${P[@]}" --force -o d
		row b,2 | on_nfs EXCHANGE_ERROR="$error" "${P[@]}" --append -o d
		[[ $(rows_of d) == 'a,1 b,2' ]]
		only d
	done
}

@test "an append goes on from what a kill left aside, with any kind of locks" {
	for locks in shared files local; do
		for rename in 1 2 3; do
			killed_at $rename LOCKS=$locks
			if ((rename == 2)); then [[ ! -e d ]]; else [[ -e d ]]; fi
			row b,3 | on_nfs LOCKS=$locks "${P[@]}" --append -o d
			[[ $(rows_of d) == "a,1 $( ((rename < 3)) || echo 'a,2 ')b,3" ]]
			only d
		done
	done
}

@test "any other run puts it back first, also into an empty directory or behind a link" {
	killed_at 2
	run -1 "${P[@]}" -o d < <(row b,3)
	[[ $output == *'not empty'* && $(rows_of d) == a,1 ]]
	killed_at 2
	run -1 on_nfs LOCKS=none "${P[@]}" --force -o d < <(row bad)
	[[ $(rows_of d) == a,1 ]]
	killed_at 2
	mkdir d
	gpartition --hash=2 -k k --force -o d d
	[[ $(rows_of d) == a,1 ]]
	killed_at 2
	ln -s d link
	row b,3 | "${P[@]}" --append -o link/
	[[ -L link && $(rows_of d) == 'a,1 b,3' ]]
	only d link
}

@test "the only copy of the old parts is never removed" {
	killed_at 2
	row b,3 | "${P[@]}" -o other
	mv other d
	for _ in 1 2; do row c,4 | on_nfs "${P[@]}" --append -o d; done
	[[ $(rows_of d) == 'b,3 c,4 c,4' && $(rows_of .d.gf-0.old) == a,1 ]]
}

@test "where the old directory had to be emptied, the next run puts the new one in place" {
	killed_at 2 EXCHANGE_ERROR=$EXDEV
	[[ -z $(ls -A d) ]]
	row b,3 | "${P[@]}" --append -o d
	[[ $(rows_of d) == 'a,1 a,2 b,3' ]]
	only d
}

@test "any signal that can be caught during the renames leaves the new directory, and status 0" {
	for signal in TERM INT HUP PIPE USR1 ABRT SEGV RTMIN+1; do
		row a,1 | on_nfs AT_RENAME="1 $(kill -l $signal)" "${P[@]}" -o d
		row a,2 | on_nfs AT_RENAME="2 $(kill -l $signal)" "${P[@]}" --append -o d
		[[ $(rows_of d) == 'a,1 a,2' ]]
		only d
		rm -r d
	done
}

@test "a live run keeps its temporary directory, whatever the locks say" {
	for locks in files local none; do
		start_on_nfs LOCKS=$locks "${P[@]}" --force -o d
		row a,1 >&"$feed"
		await test -d .d.gf-0
		row b,2 | on_nfs LOCKS=$locks "${P[@]}" --force -o d
		[[ $(rows_of d) == b,2 ]]
		echo c,3 >&"$feed"
		finish_fed 0
		[[ $(rows_of d) == 'a,1 c,3' ]]
		only d
	done
}

@test "a temporary directory of another host stays, and one from before this host's restart goes" {
	mkdir .d.gf-0 .d.gf-1
	echo "7 100 another-boot not-$(uname -n)" >.d.gf-0.owner
	echo "$$ 100 another-boot $(uname -n)" >.d.gf-1.owner
	row a,1 | "${P[@]}" -o d
	only d .d.gf-0 .d.gf-0.owner
}

@test "a run whose temporary was taken neither publishes nor removes what has its name now" {
	for command in 'gtopk' 'gpartition --hash=1'; do
		# shellcheck disable=SC2086
		start_fed $command -o o 2>message
		await test -e .o.gf-0
		mv .o.gf-0 taken
		cp -r taken .o.gf-0
		echo 1 >&"$feed"
		finish_fed 1
		[[ $(<message) == *': o: the new output, '*' was removed'* ]]
		only .o.gf-0 taken message
		rm -r .o.gf-0 taken
	done
}

@test "without shared locks, a run that began before an append fails rather than lose it" {
	for command in 'LOCKS=local --append' 'LOCKS=local --force d' 'LOCKS=none --force d'; do
		read -ra words <<<"$command"
		rm -rf d
		row a,1 | "${P[@]}" -o d
		start_on_nfs "${words[0]}" "${P[@]}" -o d "${words[@]:1}" - 2>message
		await test -d .d.gf-0
		row b,2 | on_nfs LOCKS=local "${P[@]}" --append -o d
		row c,3 >&"$feed"
		finish_fed 1
		[[ $(<message) == *'d: another command changed'* && $(rows_of d) == 'a,1 b,2' ]]
		only d message
	done
}

@test "appends from several hosts at the same time all count" {
	for run in {1..8}; do
		row "k$((run % 3)),$run" | on_nfs LOCKS=files "${P[@]}" --append -o d 3>&- &
		writers+=($!)
	done
	for child in "${writers[@]}"; do wait "$child"; done
	cat d/*.csv | grep -v k,v | cut -d, -f2 | sort | cmp - <(seq 8)
	only d
}

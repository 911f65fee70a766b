# Descriptors, mounts, attributes, locks and signals, as the system's own documents describe them.
# shellcheck disable=SC2154,SC2016 # start_fed sets $feed; commands for other shells are quoted
load helper
load faults/helper

@test "an output that names a descriptor is written through it" {
	ln -s /dev/fd fds
	for path in /dev/stdout /dev/fd/1 /proc/self/fd/1 /proc/thread-self/fd/1 /dev//fd/1 fds/1; do
		{ echo before && gtopk -o $path <<<1 && echo after; } >o
		[[ $(<o) == $'before\n1\nafter' ]]
	done
	{ echo note >&2 && gtopk --rejects=/dev/stderr <<<$'1\nx'; } 2>e
	[[ $(<e) == $'note\nx\ngtopk: skipped 1 bad row'* ]]
}

@test "a descriptor that was not given for writing is refused" {
	echo old >o
	run -1 sh -c 'echo 1 | gtopk -o /dev/fd/7 7<o'
	[[ $output == *'/dev/fd/7: cannot write: Bad file descriptor' ]]
	run -1 sh -c 'echo x | gtopk -o o --rejects=/dev/fd/3 3>&-'
	[[ $(<o) == old ]]
}

@test "a file that is reached through /proc is replaced like any other" {
	echo old >o
	gtopk -o /proc/self/cwd/o <<<1
	[[ $(<o) == 1 ]]
}

@test "a file in sysfs is read, whatever size it states" {
	file=/sys/devices/system/cpu/possible
	[[ -r $file ]] || skip 'no sysfs'
	[[ $(gtopk -k 1:str $file) == "$(<$file)" ]]
	[[ $(gtopk -k 1:str <$file) == "$(<$file)" ]]
	cp $file copy
	[[ $(ghash-query $file copy) == "$(<$file)" ]]
	gpartition --quantiles=1 -k 1:str -o d $file
	[[ $(cat d/*) == "$(<$file)" ]]
}

# give PATH ATTRIBUTE: sets it to an ACL, in the kernel's form, that lets user 12345 read.
give() {
	python3 -c '
import os, struct, sys
entries = [(1, 7, -1), (2, 4, 12345), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
os.setxattr(*sys.argv[1:], struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries))' "$@" ||
		skip 'no extended attributes here'
}

attributes() {
	python3 -c '
import os, sys
print(os.stat(sys.argv[1]).st_mode, sorted((n, os.getxattr(sys.argv[1], n)) for n in os.listxattr(sys.argv[1])))' "$1"
}

@test "a file or directory that is replaced keeps its ACL and extended attributes, and gains none" {
	touch o plain
	gpartition --rows=1 -o d <<<1
	for path in o d; do
		give $path user.note
		give $path system.posix_acl_access
	done
	give . system.posix_acl_default
	before=$(for path in o plain d; do attributes $path; done)
	gtopk -o o <<<1
	gtopk -o plain <<<1
	gpartition --rows=1 --force -o d <<<2
	[[ $(for path in o plain d; do attributes $path; done) == "$before" ]]
}

# Runs a script with mounts of its own.
with_mounts() { unshare -rm bash -euc "$1"; }

@test "an output that is a mount point is refused before the input is read" {
	echo old | tee real >o
	mkdir folder d
	with_mounts 'mount --bind real o' || skip 'cannot mount here'
	run -1 with_mounts 'mount --bind real o; gtopk -o o <<<bad'
	[[ $output == 'gtopk: o: this file is a mount point'* ]]
	run -1 with_mounts 'mount --bind folder d; gpartition --range=1 -o d <<<bad'
	[[ $output == 'gpartition: d: '*'mount point'* ]]
	[[ $(<real) == old ]]
	only real o folder d
}

@test "parts in the lower layer of an overlay can be replaced, and added to" {
	mkdir lower upper work merged
	mount='mount -t overlay o -o userxattr,lowerdir=lower,upperdir=upper,workdir=work merged'
	with_mounts "$mount" || skip 'cannot mount an overlay here'
	printf 'k,v\na,1\nb,2\n' | gpartition --by-value --hive -k k -o lower/forced
	cp -r lower/forced lower/added
	printf 'k,v\nc,3\n' >new
	with_mounts "$mount"'
		gpartition --by-value --hive -k k --force -o merged/forced new
		gpartition --by-value --hive -k k --append -o merged/added new
		cp -r merged seen'
	chmod -R u+rwx work
	cd seen
	only forced added
	[[ $(cat forced/*/*) == $'v\n3' && $(cat added/*/*) == $'v\n1\nv\n2\nv\n3' ]]
}

@test "--rejects inside the directory of parts is bad usage" {
	printf '1\nx\n' >f
	mkdir d
	ln -s d link
	for paths in d/bad:d link/bad:d/ ./d/../d/bad:link new/bad:new/ new/deep/bad:./new; do
		run -2 gpartition --range=2 --rejects="${paths%:*}" -o "${paths#*:}" f
		[[ $output == *'--rejects cannot be inside the directory'* ]]
	done
	gpartition --range=2 --rejects=d.bad -o d f
	[[ $(<d.bad) == x ]]
}

@test "another user's --extend waits its turn, and takes over after a kill" {
	other=(setpriv --reuid=65534 --regid=65534 --clear-groups ./ghash-build --extend=t.ght -o t.ght)
	cp "$(command -v ghash-build)" .
	ghash-build -o t.ght <<<a
	chmod 777 . t.ght ghash-build
	"${other[@]}" <<<a || skip 'cannot act as another user'
	umask 077
	start_fed ghash-build --extend=t.ght -o t.ght
	await test -e .t.ght.gf-lock
	"${other[@]}" <<<b {feed}>&- &
	await test -e .t.ght.gf-1
	kill -KILL "$child"
	finish_fed 137
	wait $!
	# As a killed run of 0.1.0 leaves it.
	install -m 644 /dev/null .t.ght.gf-lock
	"${other[@]}" <<<c
	[[ $(ghash-query --dump t.ght) == $'a\nb\nc' ]]
}

@test "--extend does not undo a build that finished while it ran" {
	for _ in missing present; do
		start_fed ghash-build --extend=t.ght --create -o t.ght 2>message
		# More than a pipe holds, so the command is reading by the time this returns.
		seq 400000 >&"$feed"
		ghash-build -o t.ght <<<fresh
		finish_fed 1
		[[ $(ghash-query --dump t.ght) == fresh && $(<message) == *'t.ght: another command replaced'* ]]
	done
	only t.ght message
}

# Starts a query on t.ght, and returns once it has answered its first row.
start_query() {
	seq -f $'%g\told' 50 | ghash-build -k 1 -o t.ght
	: >answers
	start_fed ghash-query t.ght >answers 2>message
	echo 1 >&"$feed"
	await test -s answers
}

@test "a table that is written over stops a query before its next answer" {
	seq -f $'%g\tnew' 50 | ghash-build -k 1 -o new.ght
	for change in 'cp new.ght t.ght' 'touch -r t.ght new.ght; cp -p new.ght t.ght' \
		'head -c 300 new.ght | dd of=t.ght conv=notrunc'; do
		start_query
		sleep 0.05 # the clock of file times is coarse
		sh -c "$change"
		echo 2 >&"$feed"
		await test -s message
		finish_fed 1
		[[ $(<answers) == $'1\told' && $(<message) == *'t.ght: the table was changed while in use'* ]]
	done
}

@test "a table that is only touched goes on answering" {
	start_query
	touch -d 2001-01-01 t.ght
	echo 2 >&"$feed"
	finish_fed 0
	[[ $(<answers) == $'1\told\n2\told' ]]
}

@test "any signal that ends a run removes its temporary" {
	for signal in USR1 USR2 ALRM VTALRM IO PWR RTMIN+3; do
		start_fed env --default-signal gtopk -o o
		await test -e .o.gf-0
		kill -s $signal "$child"
		finish_fed $((128 + $(kill -l $signal)))
		[[ -z $(ls -A) ]]
	done
}

has_ended() { [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"; }

@test "a signal ends the commands of --filter, and what they have started" {
	[[ -e /proc/$$/task/$$/children ]] || skip 'the kernel lists no children'
	seq 2 >f
	echo 'echo $$ $PPID >"$GPART"; exec sleep 100' >slow
	gpartition --rows=1 --jobs=2 --filter='sh slow | cat; touch late' f 3>&- &
	await test -s part-00000 -a -s part-00001
	kill -TERM $!
	wait $! || [[ $? == 143 ]]
	for pid in $(<part-00000) $(<part-00001); do await has_ended "$pid"; done
	[[ ! -e late ]]
}

@test "an encoding that waits for an accent gives up its last letter" {
	iconv -f CP1258 -t UTF-8 </dev/null || skip 'no CP1258'
	[[ $(printf 'ba\nca' | gtopk -k 1:str --encoding=CP1258) == $'ca\nba' ]]
	[[ $(printf a | gtopk -k 1:str --encoding=CP1258) == a ]]
	[[ $(printf '\xe0\xe1' | gzip | gtopk -k 1:str --encoding=CP1255) == אב ]]
}

@test "a Matrix Market banner may follow white space" {
	banner='%%MatrixMarket matrix coordinate real general'
	for space in ' ' '\t' '\n\r\n  ' '\xef\xbb\xbf '; do
		printf '%b%s\n2 2 1\n2 1 7\n' "$space" "$banner" | gpartition --matrix=NONE --force -o d
		[[ $(cat d/*.mtx) == "$banner"$'\n2 2 1\n2 1 7' ]]
	done
	run -1 gpartition --matrix=NONE -o e < <(printf '\n\n%s\n2 2 1\n3 1 7\n' "$banner")
	[[ $output == 'gpartition: (stdin):5: '* ]]
}

@test "a dense matrix has a header if its .mtd says so" {
	printf 'a,b\n1,2\n3,4\n' >m.csv
	echo '{"rows": 2, "cols": 2, "format": "csv", "header": true}' >m.csv.mtd
	gpartition --matrix=ROW_WISE -o d m.csv
	[[ $(cat d/*.csv) == $'a,b\n1,2\na,b\n3,4' ]]
	sed -i s/true/false/ m.csv.mtd
	gpartition --matrix=ROW_WISE --force -o d m.csv
	cat d/*.csv | cmp - m.csv
}

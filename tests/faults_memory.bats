# A small --memory sends data to $TMPDIR, and changes no byte.
load helper
load faults/helper

setup_file() {
	seq 60000 | awk '{ print $1 * 7919 % 40009 "\t" $1 }' >"$BATS_FILE_TMPDIR/rows"
}

rows=$BATS_FILE_TMPDIR/rows

# Runs a command that must spill and leave nothing in $TMPDIR.
spilling() {
	mkdir -p scratch
	TMPDIR=scratch "$@" --memory=256K --stats 2>stats
	grep -q ' spilled=[1-9]' stats && [[ -z $(ls -A scratch) ]]
}

@test "builds in every mode" {
	for mode in --duplicates=last --mode=compacting --mode=multivalue; do
		spilling ghash-build $mode -k 1 -o small.ght "$rows"
		ghash-build $mode -k 1 "$rows" | cmp - small.ght
	done
	ghash-query --dump small.ght | sort | cmp - <(sort "$rows")
}

@test "an extended table, and one that comes through a pipe" {
	head -n 30000 "$rows" | ghash-build -m multivalue -k 1 -o t.ght
	tail -n +30001 "$rows" | spilling ghash-build --extend=t.ght -o t.ght
	ghash-build -m multivalue -k 1 "$rows" | cmp - t.ght
	spilling ghash-query -s - "$rows" < <(cat t.ght) | cmp - "$rows"
}

@test "a large K" {
	sort -s -k1,1nr "$rows" >sorted
	spilling gtopk -n all -k 1 "$rows" | cmp - sorted
	spilling gtopk -n 25000 -k 1 "$rows" | cmp - <(head -n 25000 sorted)
}

@test "many groups" {
	awk '!($1 in best) { order[++n] = $1 } { best[$1] = $0 }
		END { for (i = 1; i <= n; i++) print best[order[i]] }' "$rows" >expected
	spilling gtopk -n 1 -k 2 -g 1 "$rows" | cmp - expected
}

@test "--count" {
	awk '!count[$1]++ { order[++n] = $1 }
		END { for (i = 1; i <= n; i++) print count[order[i]] "\t" order[i] }' "$rows" | sort -s -k1,1nr >expected
	spilling gtopk --count -n all -k 1 "$rows" | cmp - expected
}

@test "--count within groups, with each key as it was first spelled" {
	awk '{ print $2 % 7 "\t" ($2 % 3 ? "K" : "k") $1 % 20011 }' "$rows" >spelled
	awk '{ key = $1 "\t" tolower($2) } !($1 in group) { group[$1] = NR }
		!count[key]++ { order[++n] = key; first[key] = $0; of[key] = group[$1] }
		END { for (i = 1; i <= n; i++) print of[order[i]] "\t" count[order[i]] "\t" first[order[i]] }' spelled |
		sort -s -k1,1n -k2,2nr | cut -f 2- >expected
	spilling gtopk --count -n all -g 1 -k 2:icase spelled | cmp - expected
}

@test "offsets, ranks and every rule for ties, on keys longer than a word" {
	awk '{ print "a long common start " $1 % 50 "\t" $2 }' "$rows" >tied
	sort -s -t $'\t' -k1,1r tied >first
	spilling gtopk -n 30000 --offset=7 --rank -k 1:str tied | cmp - <(awk '{ print $0 "\t" NR }' first | sed -n 8,30007p)
	spilling gtopk -n 30000 --ties=last -k 1:str tied | cmp - <(tac tied | sort -s -t $'\t' -k1,1r | head -n 30000)
	spilling gtopk -n 30000 --ties=all -k 1:str tied |
		cmp - <(awk -F '\t' 'NR <= 30000 { key = $1 } $1 == key' first)
}

@test "a few groups with many rows, among many with few" {
	awk '{ print ($2 % 2 ? $2 % 3 : $1) "\t" $1 % 100 "\t" $2 }' "$rows" >mixed
	awk '!($1 in at) { at[$1] = NR } { print at[$1] "\t" $0 }' mixed >numbered
	spilling gtopk -n 5000 -g 1 -k 2 mixed |
		cmp - <(sort -s -k1,1n -k3,3nr numbered | awk '++rank[$1] <= 5000' | cut -f 2-)
	spilling ghash-build -m multivalue -k 1 -o t.ght mixed
	ghash-query --dump t.ght | cmp - <(sort -s -k1,1n numbered | cut -f 2-)
}

@test "quoted rows, binary records, and inputs with different line ends" {
	awk 'BEGIN { print "key,text" } { printf "%s,\"two\r\nlines, %s\"\r\n", $1, $2 }' "$rows" >a.csv
	awk 'BEGIN { printf "key,text\r" } { printf "x%s,%s\r", $1, $2 }' "$rows" >b.csv
	spilling ghash-build -m multivalue -k key -o small.ght a.csv b.csv a.csv
	ghash-build -m multivalue -k key a.csv b.csv a.csv | cmp - small.ght
	spilling gtopk --count -n all -k text a.csv | cmp - <(gtopk --count -n all -k text a.csv)
	awk 'BEGIN { print "a,b,c,d" } { print $2 ",x" ($2 < 59000 ? "," $1 ",\r," : ",,,") }' "$rows" | sed 's/,$/"y"/' >c.csv
	for keys in d,c c,a,c; do
		spilling ghash-build -m compacting -k $keys -o small.ght c.csv
		ghash-build -m compacting -k $keys c.csv | cmp - small.ght
	done
	head -c 600000 "$rows" >records
	spilling ghash-build -m compacting -b b6,u16 -k 1 -o small.ght records
	ghash-build -m compacting -b b6,u16 -k 1 records | cmp - small.ght
}

@test "the first of several failing rows is named, though its key was set aside" {
	seq -f $'%g\tsame' 60000 >unique
	printf '\n60001\tnew\n50000\tother\n' >late
	for later in $'40000\tother' $'1\tother' short; do
		run -1 ghash-build -k 1 --memory=256K -o t.ght unique late - <<<"$later"
		[[ $output == "ghash-build: late:3: the key '50000' comes again"* ]]
	done
	run -1 ghash-build -k 1 --memory=256K -o t.ght unique - late <<<$'1\tother'
	[[ $output == "ghash-build: (stdin):1: the key '1' comes again"* ]]
	{ cat unique late && seq -f $'x%g\tsame' 300000; } | gzip -1 | head -c -50 >cut.gz
	GFILTERS_CHUNK=64K run -1 ghash-build -k 1 --memory=256K -o t.ght cut.gz
	[[ $output == "ghash-build: cut.gz:60003: the key '50000' comes again"* ]]
	only unique late cut.gz
}

@test "a winner that --to cannot hold is named by its line, though it was set aside" {
	{ echo key,text && tr '\t' , <"$rows" && printf 'last,"a\tb"\n'; } >a.csv
	run -1 gtopk -n 1 -g key -k text:str --to=tsv --memory=256K -o o a.csv
	[[ $output == 'gtopk: a.csv:60002: '* ]]
}

@test "keys that overflow again when their turn comes" {
	[[ ${GFILTERS_DEVICE-} != cuda ]] || skip 'too much for the simulator'
	seq -f '%01000g' 15000 >long
	spilling ghash-build -m compacting long long | ghash-query --dump - | cut -f 3 | cmp - long
}

@test "many inputs, and rows longer than a block of a spill" {
	head -n 20000 "$rows" | split -l 100 - piece
	seq -f $'%0100000g\tlong' 30 >piece-long
	spilling ghash-build -m multivalue -k 1 -o t.ght piece*
	ghash-query --dump t.ght | cmp - <(awk '!($1 "" in at) { at[$1 ""] = NR } { print at[$1 ""] "\t" $0 }' piece* |
		sort -s -k1,1n | cut -f 2-)
}

@test "--quantiles, from a pipe" {
	spilling gpartition --quantiles 7 -k 1 -o small < <(cat "$rows")
	gpartition --quantiles 7 -k 1 -o large "$rows"
	diff -r small large
	sort small/* | cmp - <(sort "$rows")
}

@test "partitions and matrices, whose buffers shrink instead" {
	for mode in --hash=100 --size=50K --matrix=BLOCK_WISE_M_N,7000,1; do
		gpartition $mode --tsv --no-sync --force -o small --memory=64K "$rows"
		gpartition $mode --tsv --no-sync --force -o large "$rows"
		diff -r small large
	done
	gpartition --merge --memory=64K small | cmp - "$rows"
}

@test "a limit on address space lowers the default" {
	[[ ${GF_BIN:-$GF_BUILD/bin} == "$GF_BUILD/bin" ]] || skip 'sanitizers and emulators need more'
	seq -f %01000g 250000 | (ulimit -v 200000 && gtopk -a -n all --threads=4) | cmp - <(seq -f %01000g 250000)
}

@test "a TMPDIR that is missing is named, and the old output stays" {
	echo old >o
	TMPDIR=nowhere run -1 gtopk -n all -k 1 --memory=256K -o o "$rows"
	[[ $output == 'gtopk: nowhere: '*'No such file or directory' && $(<o) == old ]]
	only o
}

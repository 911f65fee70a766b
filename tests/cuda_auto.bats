#!/usr/bin/env bats
# --device=auto, on the simulated card. Needs `make simt`.
# shellcheck disable=SC2030,SC2031,SC2154 # what a test exports is meant for it alone; the helper sets variables

bats_require_minimum_version 1.5.0
load simt/helper

# Keys that come before the switch, after it or both; ties in their spelling and their minima; and long numbers.
# The rows are wide, since a file of under 64 KiB is read whole, and is then kept as a copy.
make_facts() {
	export GFILTERS_GPU_AFTER=2 GFILTERS_CHUNK=16K
	seq "$1" | awk -v OFS='\t' '{
		key = $1 % 3 ? $1 % 17 : int($1 / 40) + 17
		print ($1 % 2 ? "k" : "K") key, $1 % 97 ? $1 % 7 : "1e20", $1 % 5 substr(".000", 1, $1 % 4 ? $1 % 4 + 1 : 0),
			sprintf("%0200d", 0)
	}' >facts.tsv
	totals=(--count --sum 2 --min 3 -k 1:icase -n all)
}

# totals_of FILE...: what gtopk must print with those options.
totals_of() {
	cat "$@" | awk -v OFS='\t' '
		{ key = tolower($1) }
		!(key in n) { keys[++count] = key; spelling[key] = $1; low[key] = $3 }
		{ n[key]++; if ($2 == 1e20) high[key]++; else sum[key] += $2 }
		$3 < low[key] + 0 { low[key] = $3 }
		END {
			for (i = 1; i <= count; i++) {
				key = keys[i]
				print n[key], high[key] ? sprintf("%d%020d", high[key], sum[key]) : sum[key] + 0, low[key], spelling[key]
			}
		}' | sort -s -k1,1nr
}

# calls_of COMMAND...: how many CUDA calls it makes.
calls_of() {
	SIMT_CALLS_FILE=count "$@" >/dev/null 2>&1 && cat count
}

@test "auto starts on the CPU, and hands over to the GPU" {
	sort -s -t, -k3,3gr rows.csv | sed -n 1,500p >expected
	for threads in 1 3; do
		rows=$(GFILTERS_GPU_AFTER=2 GFILTERS_CHUNK=2K rows_on_gpu gtopk --threads=$threads -n 500 -k 3 rows.csv)
		((rows > 0 && rows < 6000))
		cmp out expected
	done
}

@test "auto carries on when the card is absent or full" {
	sort -s -t, -k3,3gr rows.csv | sed -n 1,10p >expected
	for card in CUDA_VISIBLE_DEVICES= SIMT_MEMORY=1000; do
		[[ $(rows_on_gpu env "$card" GFILTERS_GPU_AFTER=1 GFILTERS_CHUNK=8K gtopk -k 3 rows.csv) == 0 ]]
		cmp out expected
	done
	export GFILTERS_GPU_AFTER=1 GFILTERS_CHUNK=8K
	[[ $(CUDA_VISIBLE_DEVICES='' gtopk --stats -k 3 -o out rows.csv 2>&1) == *' no_gpu=absent' ]]
	[[ $(SIMT_MEMORY=1000 gtopk --stats -k 3 -o out rows.csv 2>&1) == *' no_gpu=failed' ]]
}

@test "auto does not touch the driver for a small job" {
	[[ $(SIMT_CALLS_FILE=count rows_on_gpu gtopk -k 3 rows.csv) == 0 ]]
	[[ $(gtopk --stats -k 3 -o out rows.csv 2>&1) == *' no_gpu=no-gain' ]]
	[[ ! -e count || $(<count) == 0 ]]
}

@test "auto keeps totals on the card from the switch on, and merges them with the host's" {
	make_facts 3000
	totals_of facts.tsv >expected
	for flavour in "${flavours[@]}"; do
		for threads in 1 3; do
			SIMT_SEED=1 "$build/simt-$flavour/bin/gtopk" --threads=$threads --stats "${totals[@]}" facts.tsv 2>stats |
				cmp - expected
			(($(stat_of gpu_rows) > 1500 && $(stat_of gpu_rows) < 3000))
			[[ $(stat_of handed_back) == long-number:* && -z $(stat_of no_gpu)$(stat_of keys_moved) ]]
		done
	done
}

@test "after a switch the card sends back only the host's keys, and those that may be the best" {
	{ printf 'early\n%.0s' {1..100} && seq 40000 | awk '{ print "k" $1 % 1500 }' && echo k7 && echo early; } >keys
	GFILTERS_GPU_AFTER=1 GFILTERS_CHUNK=600 SIMT_USAGE_FILE=usage gtopk --threads=1 --count -n 3 keys >out
	printf '%d\t%s\n' 101 early 28 k7 27 k1 | cmp - out
	ranked=$(used bytes_back)
	GFILTERS_GPU_AFTER=1 GFILTERS_CHUNK=600 SIMT_USAGE_FILE=usage gtopk --threads=1 --count -n all keys >out
	(($(used bytes_back) > ranked + 1200 * 32))
}

@test "auto builds the CPU's table, and prints the same new rows, across a switch" {
	export GFILTERS_GPU_AFTER=2 GFILTERS_CHUNK=2K GFILTERS_THREADS=3
	for options in '-k 1' '-k 2 --duplicates=first' '-k 2 --keys-only' '-m compacting -k 3:num'; do
		# shellcheck disable=SC2086 # several options
		cmp <(ghash-build --device=cpu $options rows.csv) <(ghash-build --stats $options rows.csv 2>stats)
		(($(stat_of gpu_rows) > 0))
	done
	ghash-build --print=new -k 2 rows.csv | cmp - <(awk -F, '!seen[$2]++' rows.csv)
}

@test "after a failure auto reads again what the card had totalled, from any kind of input" {
	make_facts 1200
	sed -n 1,500p facts.tsv | head -c -1 >first.tsv
	sed -n 501,700p facts.tsv | gzip >second.tsv.gz
	sed -n '701,$p' facts.tsv >third.tsv
	totals_of facts.tsv >expected
	command=(gtopk --threads=2 --stats "${totals[@]}" first.tsv second.tsv.gz -)
	calls=$(calls_of "${command[@]}" <third.tsv) rereads=0
	for ((call = calls; call > 0; call -= 5)); do
		SIMT_FAIL_CALL=$call SIMT_FAIL_STICKY=$((call % 2)) "${command[@]}" <third.tsv 2>stats | cmp - expected
		[[ $(stat_of rows_in) == 1200 ]]
		[[ $(stat_of reread) ]] || continue
		[[ $(stat_of no_gpu) == failed ]]
		rereads=$((rereads + 1))
	done
	((rereads > calls / 10))
}

@test "rows that are read again are set aside and counted once" {
	make_facts 1000
	totals_of facts.tsv >expected
	sed '0~100a bad\trow' facts.tsv >damaged.tsv
	command=(gtopk --threads=1 --stats --rejects=bad "${totals[@]}" damaged.tsv)
	SIMT_FAIL_CALL=$(($(calls_of "${command[@]}") * 3 / 4)) "${command[@]}" 2>stats | cmp - expected
	[[ $(stat_of reread) && $(stat_of bad) == 10 && $(wc -l <bad) == 10 ]]
}

@test "a file that changes before it can be read again fails the run" {
	make_facts 1000
	mv facts.tsv original.tsv
	mkfifo last
	calls=$(calls_of gtopk --threads=1 "${totals[@]}" original.tsv)
	for change in 'cp facts.tsv new.tsv && mv new.tsv facts.tsv' 'tr k j <original.tsv >facts.tsv'; do
		cp original.tsv facts.tsv
		touch -d yesterday facts.tsv
		# The pipe is opened after the file, and has enough rows for the call that fails.
		{ sh -c "$change" && cat original.tsv original.tsv; } >last 3>&- &
		SIMT_FAIL_CALL=$((calls * 2)) run -1 gtopk --threads=1 "${totals[@]}" -o out facts.tsv last
		[[ $output == 'gtopk: facts.tsv: the GPU failed, and the file has changed since it was read; try again' && ! -e out ]]
		wait $! || true
	done
}

@test "auto does not use a card whose totals are wrong" {
	make_facts 300
	totals_of facts.tsv >expected
	# The first key's position, count, sum, minimum and first byte.
	for byte in 13 16 40 80 121; do
		SIMT_FLIP_BYTE=$byte gtopk --threads=1 --stats "${totals[@]}" facts.tsv 2>stats | cmp - expected
		[[ $(<stats) == "gtopk: the GPU's "@(kept keys|totals)' differ'* && $(stat_of no_gpu) == mismatch ]]
	done
}

@test "auto spills totals that it has had on the card" {
	export GFILTERS_GPU_AFTER=2 GFILTERS_CHUNK=4K
	seq 30000 | awk '{ print "k" ($1 % 2 ? $1 % 50 : $1) }' >keys
	awk '!n[$1]++ { keys[++count] = $1 } END { for (i = 1; i <= count; i++) print n[keys[i]] "\t" keys[i] }' keys |
		sort -s -k1,1nr >expected
	gtopk --threads=3 --memory=400K --count -n all --stats keys 2>stats | cmp - expected
	(($(stat_of spilled) > 0 && $(stat_of gpu_rows) > 0))
}

@test "auto does not wait for a card that hangs, in any call" {
	make_facts 600
	totals_of facts.tsv >expected
	command=(gtopk --threads=2 --stats "${totals[@]}" facts.tsv)
	calls=$(calls_of "${command[@]}")
	for ((call = calls; call > 0; call -= 4)); do
		GFILTERS_GPU_WAIT=60 SIMT_HANG_CALL=$call "${command[@]}" 2>stats | cmp - expected
		reasons+=" $(stat_of no_gpu)$([[ -z $(stat_of reread) ]] || echo +reread)"
	done
	[[ $reasons == *hung+reread*late* ]]
	head -n 40 rows.csv | ghash-build --device=cpu --csv -k 2 -o table
	GFILTERS_GPU_WAIT=2000 SIMT_HANG_CALL=150 ghash-query -s --threads=3 --stats table rows.csv 2>stats |
		cmp - <(awk -F, 'NR <= 40 { seen[$2] } $2 in seen' rows.csv)
	[[ $(stat_of no_gpu) == hung ]]
}

@test "a card that wakes after it was given up changes nothing" {
	make_facts 1000
	totals_of facts.tsv facts.tsv >expected
	for call in 10 60 100; do
		{ cat facts.tsv && sleep 0.6 && cat facts.tsv; } | GFILTERS_GPU_WAIT=100 SIMT_HANG_CALL=$call SIMT_HANG_MS=300 \
			"$build/simt-${flavours[1]:-${flavours[0]}}/bin/gtopk" --threads=2 "${totals[@]}" | cmp - expected
	done
}

@test "auto ends without a card that is slow to start" {
	export GFILTERS_GPU_AFTER=1 GFILTERS_CHUNK=2K GFILTERS_GPU_WAIT=1
	SIMT_HANG_CALL=1 gtopk --stats -k 3 rows.csv 2>stats | cmp - <(sort -s -t, -k3,3gr rows.csv | sed -n 1,10p)
	[[ $(stat_of no_gpu) == late && $(stat_of gpu_rows) == 0 ]]
}

@test "auto takes the largest free card for which there is machine code" {
	export GFILTERS_GPU_AFTER=1 GFILTERS_CHUNK=8K SIMT_USAGE_FILE=usage
	SIMT_CARDS='89:20,120:170,90:132!,90:100,80:108' gtopk --stats -k 3 -o out rows.csv 2>stats
	(($(stat_of gpu_rows) > 0 && $(used card) == 3))
	SIMT_CARDS='120:170,89:20' gtopk --stats -k 3 -o out rows.csv 2>stats
	(($(stat_of gpu_rows) > 0 && $(used card) == 1))
	SIMT_CARDS=120:170 gtopk --stats -k 3 -o out rows.csv 2>stats
	[[ $(stat_of no_gpu) == unbuilt && $(used allocations) == 0 ]]
}

# steers OUTCOME MOST-PERCENT ARGUMENT...
steers() {
	run -0 --separate-stderr "$build/steering" "${@:3}"
	[[ ${output% *} == "$1" ]] && ((${output##* } <= $2))
}

@test "auto starts the GPU only for much work that it could speed up" {
	steers 'kept -' 13 gb=100 cpu=1 gpu=10
	steers 'kept -' 40 gb=30 cpu=1 gpu=10 start=9
	steers 'idle no-gain' 100 gb=2 cpu=1 gpu=10
	steers 'idle no-gain' 100 gb=30 cpu=1 gpu=10 pipe=1
	steers 'idle no-gain' 100 gb=500 cpu=80 gpu=10
}

@test "a GPU that is slow, from the start or later, costs under a tenth of the run" {
	steers 'unused late' 100 gb=10 cpu=1 gpu=10 start=60
	steers 'dropped slower' 105 gb=10 cpu=1 gpu=0.5
	steers 'dropped slower' 110 gb=5 cpu=1 gpu=0.005
	steers 'dropped slower' 105 gb=100 cpu=1 gpu=0.9
	steers 'dropped slower' 105 gb=100 cpu=1 gpu=1.1 fades=20
	# The CPU's first windows are slower than this GPU.
	steers 'dropped slower' 105 gb=100 cpu=1 gpu=0.5 warming=0.5
}

@test "auto does not use a GPU that disagrees with the CPU" {
	steers 'unused mismatch' 100 gb=100 cpu=1 gpu=10 lies=1
	[[ $stderr == "the GPU's counts differ from the CPU's"* ]]
}

#!/usr/bin/env bats
# The kernels and --device=auto, on the simulated card. Needs `make simt`.
# shellcheck disable=SC2030,SC2031 # what a test exports is meant for it alone

bats_require_minimum_version 1.5.0

setup() {
	set -o pipefail
	build=$(realpath "${GF_BUILD:-$BATS_TEST_DIRNAME/../build}")
	read -ra flavours <<<"${GF_SIMT_FLAVOURS:-plain asan race}"
	PATH=$build/simt-${flavours[0]}/bin:$PATH
	unset CUDA_VISIBLE_DEVICES "${!SIMT_@}" "${!GFILTERS_@}"
	cd "$BATS_TEST_TMPDIR" || return
	seq 6000 | awk '{ printf "%d,\"u \"\"%d\"\"\",%d.5\n", $1, $1 * 7 % 500, $1 * 7919 % 1000 }' >rows.csv
	head -n 300 rows.csv >few.csv
}

# rows_on_gpu COMMAND...: runs it into `out`, and prints how many rows the GPU had.
# A failure prints no number, since [[ $(...) ]] ignores the status.
rows_on_gpu() {
	local said
	said=$("$@" --stats -o out 2>&1) || { echo "$said" >&2 && return 1; }
	sed -n 's/.* gpu_rows=\([0-9]*\).*/\1/p' <<<"$said"
}

# survives_each_failure COMMAND...: fails each CUDA call in turn. On one of the two devices, later calls fail too.
survives_each_failure() {
	local calls call message refusals=0
	export GFILTERS_THREADS=1 GFILTERS_CHUNK=3K GFILTERS_GPU_AFTER=1
	"$@" --device=cpu >expected
	SIMT_CALLS_FILE=count "$@" --device=cuda | cmp - expected
	calls=$(<count)
	for ((call = 1; call <= calls; call++)); do
		echo "call $call of $calls"
		export SIMT_FAIL_CALL=$call
		# Only a failure to release something, once its results are in, does no harm.
		if message=$(SIMT_FAIL_STICKY=$((call % 2)) "$@" --device=cuda --no-sync -o "out$call" 2>&1); then
			cmp "out$call" expected
		else
			[[ $? == 1 && ! -e out$call && $message == "$1: CUDA: "*'; use --device=auto or --device=cpu' ]]
			refusals=$((refusals + 1))
		fi
		{ SIMT_FAIL_STICKY=$((1 - call % 2)) "$@" --device=auto 2>&1 || echo failed; } | cmp - expected
	done
	((refusals > calls / 2))
}

# Lays out the simulated programs as `make gpu-tools` does, with stand-ins for the tools that come with a card.
gather_gpu_tools() {
	mkdir bin gpu
	ln -s "$build/simt-${flavours[0]}"/bin/* bin
	ln -s "$build/simt-${flavours[0]}"/{parity,rates} gpu
	printf '#!/bin/sh\necho simulated\n' >bin/nvidia-smi
	printf '#!/usr/bin/env bash\nexec "%s"\n' "\${@: -4}" >bin/compute-sanitizer
	printf '#!/bin/sh\nexit 1\n' >bin/python3
	chmod +x bin/{nvidia-smi,compute-sanitizer,python3}
}

@test "random plans give the CPU's batches, slots and sorts, whatever the schedule" {
	for flavour in "${flavours[@]}"; do
		for seed in 0 1 2; do
			run -0 env SIMT_SEED=$seed "$build/simt-$flavour/parity" $((seed * 100)) 100 300
			[[ $output =~ ^kept=[1-9].*bad=[1-9].*blank=[1-9].*dropped=[1-9].*found=[1-9].*linked=[1-9].*merged=[1-9].*outranked=[1-9].*unreduced=[1-9] ]]
		done
	done
}

@test "chunks of more tiles than a block has threads give the CPU's batches" {
	"$build/simt-${flavours[0]}/parity" 1000 24 20000
}

@test "every command gives the CPU's bytes, with its rows on the GPU" {
	seed=0
	for flavour in "${flavours[@]}"; do
		SIMT_SEED=$((++seed)) "$BATS_TEST_DIRNAME/../scripts/gpu-check" -b "$build/simt-$flavour" -r 2000 -g 0 -j 2
	done
}

@test "gpu-check goes on to large input, random plans and the sanitizer" {
	gather_gpu_tools
	run -0 "$BATS_TEST_DIRNAME/../scripts/gpu-check" -b . -r 400 -g 0.001 -j 2
	[[ $(grep -c '^same .* large.tsv$' <<<"$output") == 5 && $(grep -c 'check: clean$' <<<"$output") == 4 ]]
	[[ $output == *'random plans: kept='[1-9]* ]]
}

@test "gpu-bench checks its kernels' results, and prints one table" {
	gather_gpu_tools
	run -0 "$BATS_TEST_DIRNAME/../scripts/gpu-bench" -b . -r 1 1
	[[ $output == *'| host to card |'*'K = 100 |'*'none found |'*'dim.ght`, 1 MB, 2 threads, auto |'* ]]
	[[ $(grep -vE '^\| [^|]+ \|( [0-9.]+ GB?/s)? \| [0-9.]+ ms \|$' <<<"$output") == \
		$'simulated\n\n| measure | rate | time |\n| --- | --: | --: |' ]]
}

@test "gpu-check fails when there is no GPU" {
	CUDA_VISIBLE_DEVICES='' run -1 "$BATS_TEST_DIRNAME/../scripts/gpu-check" -b "$build/simt-${flavours[0]}"
	[[ $output == *'no CUDA-capable device is detected'*'no usable GPU' ]]
}

@test "a build survives the failure of any CUDA call" {
	survives_each_failure ghash-build -m multivalue -k 2 few.csv
}

@test "a join survives the failure of any CUDA call" {
	ghash-build --device=cpu -k 2 -o table few.csv
	survives_each_failure ghash-query table few.csv
}

@test "a ranking survives the failure of any CUDA call" {
	seq 1000 >numbers
	survives_each_failure gtopk -n 600 numbers
}

@test "a ranking of groups survives the failure of any CUDA call" {
	seq 400 | awk '{ print $1 % 7 "," $1 * 31 % 100 }' >groups.csv
	survives_each_failure gtopk -n 2 -k 2 -g 1 groups.csv
}

@test "a count survives the failure of any CUDA call" {
	head -n 100 rows.csv | sed p >twice.csv
	survives_each_failure gtopk --count -k 2 twice.csv
}

@test "a partition survives the failure of any CUDA call" {
	survives_each_failure gpartition --range=100,500 -k 3 --tag few.csv
}

@test "repeats that the card has merged still count, and a conflict before a bad row names its line" {
	export GFILTERS_DEVICE=cuda
	seq 900 | awk '{ print "k" $1 % 3 "," ($1 < 700) }' >repeats.csv
	[[ $(rows_on_gpu gtopk --count -k 1 repeats.csv) == 900 ]]
	printf '300,k%d\n' 1 2 0 | cmp - out
	echo too,many,fields >>repeats.csv
	run -1 ghash-build -k 1 -o table repeats.csv
	[[ $output == "ghash-build: repeats.csv:700: the key 'k1' comes again"* ]]
	run -1 ghash-build -k 1 --duplicates=first -o table repeats.csv
	[[ $output == 'ghash-build: repeats.csv:901: '* && ! -e table ]]
}

@test "a count of long keys survives the failure of any CUDA call" {
	printf 'a\nb%02000d\nb%02000d\n' 1 1 >long
	survives_each_failure gtopk --count long
}

@test "long keys take their places among the card's rows" {
	export GFILTERS_DEVICE=cuda
	for ((i = 1; i <= 90; i++)); do printf '%d\t%0*d\n' $i $((i % 3 ? 1 : 20000)) $((i % 7)); done >long.tsv
	[[ $(rows_on_gpu gtopk -n all -k 2:str long.tsv) == 90 ]]
	LC_ALL=C sort -s -k2,2r long.tsv | cmp - out
	gtopk --count -n all -k 2:num long.tsv | cmp - <(printf '13\t%d\n' 1 2 && printf '13\t%020000d\n' 3 &&
		printf '13\t%d\n' 4 5 && printf '13\t%020000d\n' 6 && printf '12\t0\n')
	head -n 10 long.tsv | ghash-build -k 2 --duplicates=first -o table
	awk 'NR <= 10 { seen[$2] } $2 in seen' long.tsv >expected
	ghash-query -s table long.tsv | cmp - expected
}

@test "a table larger than the card is built and joined" {
	seq 100000 >keys
	seq 99000 3 102000 >queries
	ghash-build --device=cpu -o expected keys
	export SIMT_MEMORY=600000 GFILTERS_DEVICE=cuda GFILTERS_THREADS=1
	[[ $(rows_on_gpu ghash-build keys) == 100000 ]]
	cmp out expected
	(($(wc -c <expected) > SIMT_MEMORY))
	[[ $(rows_on_gpu ghash-query expected queries) == 1001 ]]
	seq 99000 3 100000 | cmp - out
}

@test "placing in turns on a small card gives the CPU's slots" {
	for seed in 8 16 24 32 40 48 56 64; do
		SIMT_MEMORY=3000000 "$build/simt-${flavours[0]}/parity" $seed 1 4000
	done
}

@test "a sort larger than the card is stable, in an odd or an even number of merges" {
	export SIMT_MEMORY=1200000 GFILTERS_DEVICE=cuda GFILTERS_THREADS=1
	for rows in 40000 60000; do
		seq $rows | awk '{ print $1 * 7919 % 1000 "," $1 }' >numbers.csv
		[[ $(rows_on_gpu gtopk -n all -k 1 numbers.csv) == "$rows" ]]
		sort -s -t, -k1,1nr numbers.csv | cmp - out
	done
}

@test "a damaged table never reaches the card" {
	ghash-build --device=cpu -k 1 -o table rows.csv
	printf XXXX | dd of=table bs=1 seek=50000 conv=notrunc status=none
	run -1 ghash-query --device=cuda -o out table rows.csv
	[[ $output == *'table is damaged'* && ! -e out ]]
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
}

@test "auto does not touch the driver for a small job" {
	[[ $(SIMT_CALLS_FILE=count rows_on_gpu gtopk -k 3 rows.csv) == 0 ]]
	[[ ! -e count || $(<count) == 0 ]]
}

@test "auto starts the GPU only for much work that it could speed up" {
	[[ $("$build/steering" 100 1 10 file) == kept ]]
	[[ $("$build/steering" 0.5 1 10 file) == 'never started' ]]
	[[ $("$build/steering" 30 1 10 pipe) == 'never started' ]]
	[[ $("$build/steering" 100 80 10 file) == 'never started' ]]
}

@test "auto drops a GPU that proves slower than the CPU, or disagrees with it" {
	[[ $("$build/steering" 100 1 0.5 file) == dropped ]]
	[[ $("$build/steering" 100 1 10 liar) == dropped ]]
}

@test "a device that is not there is an error in the driver's words" {
	run -1 gtopk --device=cuda:7 -k 3 rows.csv
	[[ $output == 'gtopk: CUDA: no usable GPU: invalid device ordinal; '* ]]
}

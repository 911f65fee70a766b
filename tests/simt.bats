#!/usr/bin/env bats
# The stand-in for the CUDA runtime passes sound programs and catches planted bugs. Needs `make simt-selftest`.

bats_require_minimum_version 1.5.0

setup() {
	set -o pipefail
	programs=${GF_BUILD:-$BATS_TEST_DIRNAME/../build}/simt-selftest
	unset CUDA_VISIBLE_DEVICES "${!SIMT_@}"
}

# passes FLAVOUR: every sound case is right, whatever the schedule.
passes() {
	local name seed
	for name in sum host-threads collectives intrinsics events registered sorts scans; do
		for seed in 0 1 2 3; do
			echo "$name, seed $seed"
			SIMT_SEED=$seed "$programs/correct-$1" "$name"
		done
	done
}

# caught BUG MESSAGE [FLAVOUR...]: the bug ends the program with the message, in all flavours unless some are named.
caught() {
	local bug=$1 message=$2 flavour seed report
	shift 2
	(($#)) || set -- plain asan race
	for flavour; do
		for seed in ${seeds:-0 1 2}; do
			echo "$bug, $flavour, seed $seed"
			if report=$(SIMT_SEED=$seed "$programs/bugs-$flavour" "$bug" 2>&1); then
				return 1
			fi
			echo "$report"
			[[ $report == *"$message"* ]]
		done
	done
}

@test "sound programs pass in the plain flavour" {
	passes plain
}

@test "sound programs pass under the sanitizers" {
	passes asan
}

@test "sound programs pass under the race detector" {
	passes race
}

@test "sound programs pass on ucontext fibers" {
	passes ucontext
}

@test "a seed picks one schedule, in which every thread runs once" {
	cd "$BATS_TEST_TMPDIR"
	SIMT_SEED=1 "$programs/correct-plain" schedule >first
	SIMT_SEED=1 "$programs/correct-plain" schedule >again
	SIMT_SEED=2 "$programs/correct-plain" schedule >other
	cmp first again
	run -1 cmp first other
	sort -n first | cmp - <(seq 0 349)
}

@test "races in device memory are caught" {
	caught lost-update 'race in device memory' race
	caught read-beside-atomic 'race in device memory' race
	caught blocks-collide 'of another block' race
}

@test "a missing barrier is caught" {
	caught missing-barrier 'race in shared memory' race
	caught missing-syncwarp 'race in shared memory' race
}

@test "divergent barriers and warps are caught" {
	caught early-return 'divergent barrier: only 63 of 64 threads'
	caught two-barriers 'divergent barrier: threads wait at lines'
	caught lane-missing 'divergent warp'
}

@test "a missing synchronisation gives a wrong result with any even seed" {
	local seeds='0 2 4'
	caught missing-stream-sync 'wrong result'
	caught buffer-reused-early 'wrong result'
	caught missing-event 'wrong result'
}

@test "accesses out of bounds are caught" {
	caught write-past-end 'out of bounds' plain race
	caught write-before-start 'out of bounds' plain race
	caught write-far-past-end 'out of bounds' plain race
	caught read-past-end 'out of bounds' race
	caught use-after-free 'freed' plain race
	caught long-copy 'out of bounds'
}

@test "the sanitizers know the exact bounds" {
	local seeds=0
	caught write-past-end AddressSanitizer asan
	caught write-before-start AddressSanitizer asan
	caught read-past-end AddressSanitizer asan
	caught use-after-free AddressSanitizer asan
	caught past-shared 'index 63 out of bounds' asan
}

@test "pointers on the wrong side of the bus are caught" {
	caught host-pointer 'pageable host memory'
	caught host-pointer-in-struct 'pageable host memory' race
	caught host-reads-device 'host code touched device memory' race
	caught wrong-direction 'direction does not match'
}

@test "uninitialised reads are caught" {
	caught uninitialised 'uninitialised device memory' race
	caught stale-shared 'uninitialised shared memory' race
}

@test "a misaligned load is caught" {
	caught misaligned misaligned asan race
}

@test "misuse of the runtime and of CUB is caught" {
	caught default-stream 'default stream'
	caught empty-grid 'invalid configuration'
	caught double-free 'not a live device allocation'
	caught sort-in-place 'input and output overlap'
	caught small-storage 'invalid argument'
}

@test "a leak is reported unless SIMT_LEAKS is 0" {
	caught leak 'leaked 123 bytes of device memory'
	SIMT_LEAKS=0 "$programs/bugs-plain" leak
}

@test "a report points to the guilty function" {
	run -70 "$programs/bugs-race" lost-update
	run -0 addr2line -Cfipe "$programs/bugs-race" "${output##* }"
	[[ $output == *lost_update*bugs.cu:* ]]
}

@test "the Nth call fails, alone or with all later ones" {
	[[ $(SIMT_FAIL_CALL=2 "$programs/correct-plain" four-calls) == ynyy ]]
	[[ $(SIMT_FAIL_CALL=2 SIMT_FAIL_STICKY=1 "$programs/correct-plain" four-calls) == ynnn ]]
}

@test "every call that is counted can be made to fail" {
	local calls n
	SIMT_CALLS_FILE=$BATS_TEST_TMPDIR/calls "$programs/correct-plain" sum
	calls=$(<"$BATS_TEST_TMPDIR/calls")
	((calls == 15)) # 2 for the stream, 4 for each array, 2 copies, a fill, a launch and a wait
	for ((n = 1; n <= calls; n++)); do
		run -3 env SIMT_FAIL_CALL=$n "$programs/correct-plain" sum
	done
	SIMT_FAIL_CALL=$((calls + 1)) "$programs/correct-plain" sum
}

@test "SIMT_MEMORY is the card's memory" {
	[[ $(SIMT_MEMORY=1500 "$programs/correct-plain" memory) == '1500 500' ]]
	run -3 env SIMT_MEMORY=999 "$programs/correct-plain" memory
	[[ $output == 'CUDA: out of memory' ]]
}

@test "an empty CUDA_VISIBLE_DEVICES hides the card" {
	run -3 env CUDA_VISIBLE_DEVICES= "$programs/correct-plain" memory
	[[ $output == 'CUDA: no CUDA-capable device is detected' ]]
}

# The three kinds of table under load, after CUDPP's test rig. GF_SLOW=1 gives every check a million keys.
load helper
load models/checks

rig() {
	local keys=$2
	# Simulated and instrumented programs are far slower.
	[[ $GF_BIN ]] && keys=8192
	[[ $GF_SLOW ]] && keys=1000000
	model cudpp "$1" "$keys"
}

@test "a basic table answers at every space and share of misses" {
	rig basic 1000000
}

@test "sequential and strided keys, 0 and all ones, and tables of one key or none work" {
	rig patterns 30000
}

@test "a compacting table gives dense IDs that decode, at multiplicities from 1 to 2048" {
	rig compacting 30000
}

@test "a multivalue table gives every row in order, at multiplicities from 1 to 2048" {
	rig multivalue 16384
}

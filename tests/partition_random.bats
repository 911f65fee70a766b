# Random partitions against independent answers. GF_SLOW=1 tries more seeds.
load helper
load models/checks

@test "directories, tags and selections agree with a model in every mode and dialect" {
	model parts 0 $((GF_SLOW ? 1260 : 84))
}

@test "the native hash agrees with a model on text of every length, decimals and binary types" {
	model hash_vectors
}

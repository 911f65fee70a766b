# Random tables and joins against independent answers. GF_SLOW=1 tries more seeds.
load helper
load models/checks

@test "builds, extends, dumps and joins agree with a model in every mode and dialect" {
	model joins 0 $((GF_SLOW ? 1200 : 48))
}

@test "a larger join agrees with join(1), and its table is the same however the work is cut up" {
	rows() {
		awk -v seed="$1" 'BEGIN { srand(seed); for (i = 0; i < 6000; i++) printf "k%d\t%05d\n", rand() * 4000, i }'
	}
	rows 1 >stored
	rows 2 >asked
	join -t $'\t' -a 1 -e none -o 1.1,1.2,2.2 <(sort asked) <(sort stored) | sort -k 2 >expected
	ghash-build -m multivalue -k 1 --device=cpu -o t.ght stored
	for tuning in '3K 1 scalar' '5001 3 sse2' '20K 8 avx2' '1M 2 avx512'; do
		read -r GFILTERS_CHUNK GFILTERS_THREADS GFILTERS_SIMD <<<"$tuning"
		export GFILTERS_CHUNK GFILTERS_THREADS GFILTERS_SIMD
		ghash-build -m multivalue -k 1 stored | cmp - t.ght
		ghash-query -l --fill=none t.ght asked | cmp - expected
	done
}

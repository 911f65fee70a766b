# The key type net. GF_SLOW=1 tries more seeds.
load helper
load models/checks

@test "an address or a network matches the narrowest that has it, as ipaddress says" {
	model networks 0 $((GF_SLOW ? 400 : 12))
}

@test "a table of networks has format 3, and can be extended, dumped and asked" {
	table '10.0.0.0/8\n' -k 1:net
	printf '10.1.0.0/16\n10.9.9.9/8\n::1\n' | ghash-build --extend=t.ght -o t.ght
	ghash-query --info t.ght | grep -qx $'format\t3'
	prints '10.0.0.0/8\n10.1.0.0/16\n::1\n' ghash-query --dump t.ght
	prints '10.1.0.0/16\n10.0.0.0/8\n::1\n' ghash-query -e 10.1.0.7 -e 10.0.0.0/9 -e 0::1 t.ght
	ends 3 '' ghash-query -e 10.0.0.0/7 t.ght
}

@test "every kind of join takes networks, and an empty address matches none" {
	printf 'net,owner\n0.0.0.0/0,all\n10.0.0.0/8,corp\n,nobody\nfe80::/10,link\n' >t.csv
	given 'ip,n\n10.0.0.1,1\n,2\n::2,3\n'
	prints 'ip,n,owner\n10.0.0.1,1,corp\n,2,\n::2,3,\n0.0.0.0/0,,all\n,,nobody\nfe80::/10,,link\n' \
		ghash-query --join=full -k ip -K net:net t.csv
	prints 'ip,n\n,2\n::2,3\n' ghash-query -v -k ip:net -K net t.csv
	prints 'ip,n,count\n10.0.0.1,1,1\n,2,1\n::2,3,0\n' ghash-query -c --join-empty -k ip -K net:net t.csv
}

@test "what is no network is a bad row, and the type suits only a key of one column" {
	for text in 10.0.0.0/33 ::/129 10.0.0.0/ 10.0.0.0/8/8 10.0.0/8 /8 10.0.0.0/-1; do
		given "1.2.3.4\n$text\n"
		refused 1 "(stdin):2: '$text' * is not an IP address or a network*" ghash-build -k 1:net -o t.ght
	done
	given '10.0.0.0/8\ta\n'
	ends 1 '(stdin):1: *:net *' ghash-build -k 1:ip -o t.ght
	refused 2 '*:net applies only to a key of one column*' ghash-build -k 1:net,2 -o t.ght
	ends 2 "*'net' applies only to the key of a table or a join*" gtopk -k 1:net
}

@test "networks that exceed --memory match in every kind of join, as ipaddress says" {
	model spilled_networks 0 $((GF_SLOW ? 120 : 6))
}

@test "a large table of networks fits a limit on address space" {
	[[ ${GF_BIN:-$GF_BUILD/bin} == "$GF_BUILD/bin" ]] || skip 'sanitizers and emulators need more'
	awk 'BEGIN { for (i = 0; i < 60000; i++) printf "10.%d.%d.0/24\t%0800d\n", i / 256, i % 256, i; print "10.0.0.0/8\t0" }' >t.tsv
	printf '%s\n' 10.234.95.9 11.0.0.1 10.250.0.1 10.0.7.1 >asked
	(ulimit -v 60000 && ghash-query --device=cpu -k 1:net t.tsv asked) |
		cmp - <(printf '10.234.95.9\t%0800d\n10.250.0.1\t0\n10.0.7.1\t%0800d\n' $((234 * 256 + 95)) 7)
}

@test "a partition that fits a small --memory is not split again" {
	awk 'BEGIN { for (i = 0; i < 6000; i++) printf "10.%d.%d.0/24\t%d\n", i / 2 / 256, i / 2 % 256, i }' >t.tsv
	GFILTERS_CHUNK=8K ghash-query --device=cpu --threads=1 --memory=64K --stats -k 1:net t.tsv <<<10.1.2.3 >out 2>stats
	holds out '10.1.2.3\t516\n10.1.2.3\t517\n'
	# Each split writes the table once more, in each of two walks.
	(($(sed 's/.* spilled=\([0-9]*\).*/\1/' stats) < 8 * $(wc -c <t.tsv)))
}

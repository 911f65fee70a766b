# The type money.
# shellcheck disable=SC2016 # the dollar signs are data
load helper
load oracle/expect

# worth NUMBER TEXT [OPTION...]
worth() {
	prints "$1\\n" gtopk --tsv --sum 1:money "${@:3}" <<<"$2"
}

@test "money has a symbol, groups of digits and a minus in any of their places" {
	worth -1200.50 '-$1,200.50'
	worth -30 '(30)'
	worth 12 '12 €'
	worth -4.00 4.00-
	worth 9 9%
	worth 1234567 ₹12,34,567
	worth -0.5 '£-.5'
	worth -1000 '(¥1,000)'
	worth -1200,50 '-1.200,50 €' --decimal-comma
}

@test "what only resembles money is a bad row" {
	for text in 1,23 1,2345 ,123 1,,234 1.5,000 '$' --5 '(-5)' '(5' '$5$' '5 USD'; do
		fails 1 '(stdin):2: *is not an amount of money*' gtopk --tsv --sum 1:money <<<$'1\n'"$text"
	done
}

@test "money is ordered, tested, joined and hashed by its value" {
	put f '$1,000\n(30)\nNA\n9%\n12 €\n4.00-\n'
	prints '$1,000\n12 €\n9%\n4.00-\n(30)\nNA\n' gtopk --tsv -k 1:money f
	prints '(30)\n4.00-\n' gpartition --tsv --where '1:money<0' f
	ghash-build --tsv -k 1:money -o t.ght f
	prints '1e3\n-$30\n' ghash-query --tsv -s t.ght <<<$'1e3\n30\n-$30'
	gpartition --hash 1000000 -k 1:num --tag -f 2 <<<-1200.5 >want
	gpartition --tsv --hash 1000000 -k 1:money --tag -f 2 <<<'($1,200.50)' | cmp - want
}

@test "a message names money where the type would do" {
	fails 1 '*the type :money' gtopk --tsv --sum 1 <<<'$1,200'
	fails 1 '*add --decimal-comma' gtopk --tsv --sum 1:money <<<'1.200,50 €'
}

@test "a plus may come before the symbol, as the only sign" {
	worth 1200.50 '+$1,200.50'
	worth 5 '$+5'
	for text in + ++5 +-5 +5- '+$-5' '+$+5' '+(5)'; do
		fails 1 '*is not an amount of money*' gtopk --tsv --sum 1:money <<<"$text"
	done
}

# The progress bar, as a terminal shows it. A command is held up by its pipe until the bar has been seen.
load helper

AWAIT='until [ -e seen ]; do sleep 0.1; done'

at_terminal() {
	python3 -B "$BATS_TEST_DIRNAME/terminal.py" "${WIDTH:-80}" "$@"
}

# Several times what a pipe holds, and a table that lets every row through -v.
make_inputs() {
	seq 1000000 >rows
	echo none | ghash-build -o t.ght
}

@test "a slow file gets a bar with the rate and the time left, which is erased at the end" {
	make_inputs
	run -0 at_terminal left "ghash-query -v t.ght rows | { $AWAIT; cat >out; }"
	[[ $(<seen) =~ ^'ghash-query: ['[#\ ]{20}']'\ +[0-9]+%\ [0-9.]+\ [KM]iB,\ [0-9.]+\ [KM]iB/s,\ [0-9]+:[0-9]{2}\ left$ ]]
	[[ -z $output ]]
	cmp out rows
}

@test "a pipe gets the bytes and the rate" {
	run -0 at_terminal /s "{ seq 100; $AWAIT; } | gtopk -o out"
	[[ $(<seen) =~ ^'gtopk: 292 B, '[0-9]+' B/s'$ && -z $output ]]
}

@test "the bar is cut to the terminal's width" {
	make_inputs
	WIDTH=30 at_terminal . "ghash-query -v t.ght rows | { $AWAIT; cat >out; }"
	[[ $(wc -c <seen) == 29 ]]
}

@test "one stage of a pipeline draws, and the last one's rows get a clean line" {
	make_inputs
	run -0 at_terminal left "ghash-query -v t.ght rows | ghash-query -v t.ght | { $AWAIT; sleep 1; gtopk -n 1; }"
	[[ $output == 1000000 ]]
	# The second stage, which has no time left to tell, comes only once the first has ended.
	[[ $(tr '\r' '\n' <raw | awk '/left/ { printf "1" } /s\033/ { printf "2" }') =~ ^1+2*$ ]]
}

@test "a message takes the line from another stage's bar" {
	make_inputs
	run -1 at_terminal left "ghash-query -v t.ght rows | { $AWAIT; gtopk -k 2; }"
	[[ $output == 'gtopk: (stdin):1: '* && ${#lines[@]} == 1 ]]
}

@test "a signal erases the bar" {
	run -0 at_terminal /s "mkfifo in; gtopk -o out in & exec 3>in; $AWAIT; kill \$!; wait \$! 2>/dev/null; echo \$?"
	[[ $output == 143 ]]
}

@test "nothing is drawn for a short run, with --no-progress, beside the rows, or in the background" {
	run -0 at_terminal '' "slowly() { echo 1; sleep 2; }
		echo 1 | gtopk -o short & slowly | gtopk --no-progress -o refused & slowly | gtopk &
		set -m; slowly | gtopk -o background & set +m; wait"
	[[ $output == 1 ]]
	run -1 grep gtopk: raw
}

@test "with no terminal it is silent, unless it is asked for" {
	{ echo 1 && sleep 1.5; } | gtopk -o out 2>log
	[[ ! -s log ]]
	seq 100 >rows
	run -0 gtopk --progress -o out rows
	[[ $output == 'gtopk: [####################] 100% 292 B, '*'/s, 0:00 left' ]]
}

@test "--progress leaves its last state on a line of its own" {
	seq 100 >rows
	run -0 at_terminal '' 'gtopk --progress -o out rows; echo next'
	[[ ${lines[0]} == 'gtopk: [####################] 100% '*left && ${lines[1]} == next ]]
}

@test "no stage draws while the last one passes rows to the terminal" {
	make_inputs
	run -0 at_terminal '' '{ echo 1; sleep 2; echo 2; } | ghash-query -v t.ght | ghash-query -v t.ght'
	[[ $output == $'1\n2' ]]
	run -1 grep ghash-query: raw
}

@test "--progress beside the rows keeps to whole lines" {
	run -0 at_terminal '' '{ echo 1; sleep 1; } | gtopk --progress'
	[[ $(grep -v '^gtopk: .*/s$' <<<"$output") == 1 && $output == *gtopk:* ]]
}

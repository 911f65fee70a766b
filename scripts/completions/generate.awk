# Writes one tool's completion for one shell: awk -v shell=bash|zsh|fish -v tool=NAME -f generate.awk options.tsv
function bash_option(    names) {
	names = (short ? "-" short " " : "") (long ? "--" long " " : "")
	all = all names
	sub(/ $/, "", names)
	sub(/ /, "|", names)
	if (value == "FILE")
		print "\t" names ") return ;;"
	else if (choices)
		print "\t" names ") words='" choices "' ;;"
	else if (value)
		print "\t" names ") compopt +o default; return ;;"
}

function zsh_option(    action) {
	action = !value ? "" : value == "FILE" ? ":file:_files" : choices ? ":choice:(" choices ")" : ":" value ": "
	if (short)
		print "\t'*-" short (value ? "+" : "") "[" purpose "]" action "' \\"
	if (long)
		print "\t'*--" long (value ? "=" : "") "[" purpose "]" action "' \\"
}

function fish_option() {
	print "complete -c " tool (short ? " -s " short : "") (long ? " -l " long : "") \
	    (!value ? "" : value == "FILE" ? " -r" : " -x") (choices ? " -a '" choices "'" : "") " -d '" purpose "'"
}

BEGIN {
	FS = "\t"
	initial = tool
	sub(/^g(hash-)?/, "", initial)
	initial = toupper(substr(initial, 1, 1))
	if (shell == "zsh")
		print "#compdef " tool "\n\n_arguments -s -S \\"
	if (shell == "bash") {
		print "_" tool "() {"
		print "\tlocal option=$3 words"
		print "\t[[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}"
		print "\tcase $option in"
	}
}

!/^#/ && index($1, initial) {
	short = $2 == "-" ? "" : $2
	long = $3 == "-" ? "" : $3
	value = choices = $4 == "-" ? "" : $4
	purpose = $5
	if (!gsub(/\|/, " ", choices))
		choices = ""
	if (shell == "bash")
		bash_option()
	else if (shell == "zsh")
		zsh_option()
	else
		fish_option()
}

END {
	if (shell == "zsh")
		print "\t'*:file:_files'"
	if (shell == "bash") {
		print "\t*) [[ $2 == -* ]] && words='" all "' ;;"
		print "\tesac"
		print "\tmapfile -t COMPREPLY < <(compgen -W \"${words-}\" -- \"${2#=}\")"
		print "}"
		print "complete -o default -F _" tool " " tool
	}
}

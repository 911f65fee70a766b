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
	else if (is_typed)
		print "\t" names ") compopt +o default; [[ $colon ]] && words='" types "' ;;"
	else if (value)
		print "\t" names ") compopt +o default; return ;;"
}

function zsh_option(    action) {
	action = !value ? "" : value == "FILE" ? ":file:_files" : choices ? ":choice:(" choices ")" : ":" value ": "
	if (is_typed)
		action = ":" value ":{compset -P \"*\\:\" && compadd " types "}"
	if (short)
		print "\t'*-" short (value ? "+" : "") "[" purpose "]" action "' \\"
	if (long)
		print "\t'*--" long (value ? "=" : "") "[" purpose "]" action "' \\"
}

function fish_option() {
	print "complete -c " tool (short ? " -s " short : "") (long ? " -l " long : "") \
	    (!value ? "" : value == "FILE" ? " -r" : " -x") (choices ? " -a '" choices "'" : "") \
	    (is_typed ? " -a '(__gfilters_types)'" : "") " -d '" purpose "'"
}

BEGIN {
	FS = "\t"
	types = "str icase trim num size money time dmy mdy epoch epochms ip version fold i32 i64 year month day hour minute"
	initial = tool
	sub(/^g(hash-)?/, "", initial)
	initial = toupper(substr(initial, 1, 1))
	if (shell == "zsh")
		print "#compdef " tool "\n\n_arguments -s -S \\"
	if (shell == "fish") {
		print "function __gfilters_types"
		print "\tset -l column (commandline -ct | string match -r -- '^(?:--[a-z]+=|-[a-z])?(.*:)')[2]"
		print "\tset -l types " types
		print "\tstring join \\n -- $column$types"
		print "end"
	}
	if (shell == "bash") {
		print "_" tool "() {"
		print "\tlocal at=$COMP_CWORD colon option words"
		# Bash makes a word of each colon and equals sign.
		print "\t[[ ${COMP_WORDS[at]} == : ]] && ((at++))"
		print "\twhile ((at > 2)) && [[ ${COMP_WORDS[at - 1]} == : ]]; do colon=1 at=$((at - 2)); done"
		print "\toption=${COMP_WORDS[at - 1]}"
		print "\t[[ $option == = ]] && option=${COMP_WORDS[at - 2]}"
		print "\tcase $option in"
	}
}

!/^#/ && index($1, initial) {
	short = $2 == "-" ? "" : $2
	long = $3 == "-" ? "" : $3
	value = choices = $4 == "-" ? "" : $4
	purpose = $5
	is_typed = value == "COLS" && long != "columns" && long != "fields"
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
		print "\tmapfile -t COMPREPLY < <(compgen -W \"${words-}\" -- \"${2#[=:]}\")"
		print "}"
		print "complete -o default -F _" tool " " tool
	}
}

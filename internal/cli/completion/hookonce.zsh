#compdef hookonce

_hookonce() {
	local -a choices=(${(f)"$(COMP_LINE="${words[1,CURRENT-1]} $PREFIX" hookonce)"})
	compadd -a choices || _files
}

# The file is either loaded from $fpath, as the function itself, or sourced.
if [[ $funcstack[1] == _hookonce ]]; then _hookonce; else compdef _hookonce hookonce; fi

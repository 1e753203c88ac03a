complete -o default -C hookonce hookonce

function __hookonce_choices
    env COMP_LINE=(commandline -cp | string join ' ') hookonce
end

complete -c hookonce -f -a '(__hookonce_choices)'
complete -c hookonce -F -n 'test -z "$(__hookonce_choices)"'

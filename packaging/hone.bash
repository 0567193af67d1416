# Bash completion for hone. Commands and flags are read from its --help, so they cannot go out of date.

_hone_commands()
{
    "$@" --help 2>/dev/null | sed -nE '/^Subcommands:/I,$ s/^ {2}([a-z][a-z-]*).*/\1/p'
}

_hone()
{
    local current=${COMP_WORDS[COMP_CWORD]} word words
    local command=("${COMP_WORDS[0]/#\~\//$HOME/}")
    words=$(_hone_commands "${command[@]}")
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $'\n'$words$'\n' == *$'\n'"$word"$'\n'* ]]; then
            command+=("$word")
            words=$(_hone_commands "${command[@]}")
        fi
    done
    if [[ $current == -* ]]; then
        words=$("${command[@]}" --help 2>/dev/null | sed -nE 's/^ {2,10}(-[a-zA-Z], *)?(--[a-zA-Z0-9_-]+).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _hone hone

#compdef hone
# Commands and flags are read from hone's --help, so they cannot go out of date.

_hone_commands()
{
    "$@" --help 2>/dev/null | sed -nE '/^Subcommands:/I,$ s/^ {2}([a-z][a-z-]*) *(.*)/\1:\2/p'
}

local word
local -a command=(${~words[1]}) offers
offers=(${(f)"$(_hone_commands $command)"})
for word in ${words[2,CURRENT-1]}; do
    if [[ -n ${(M)offers:#${word}:*} ]]; then
        command+=($word)
        offers=(${(f)"$(_hone_commands $command)"})
    fi
done

if [[ ${words[CURRENT]} == -* ]]; then
    offers=(${(f)"$($command --help 2>/dev/null |
        sed -nE 's/^ {2,10}(-[a-zA-Z], *)?(--[a-zA-Z0-9_-]+)( ?[^ ]+)* *(.*)/\2:\4/p')"})
    _describe flag offers
elif (( $#offers )); then
    _describe command offers
else
    _files
fi

# Bash completion for gpusim. It asks the command for its subcommands, options, config keys and policies.

# The values of an option, from its line in the help. Nothing means that any file will do.
_gpusim_values() {
    local gpusim=$1 option=$2 value=$3 word=$4
    case $option/$word in
    --config/*)
        basename -s .ini "$(dirname "$(realpath "$(type -P "$gpusim")")")"/../{share/gpusim/,}configs/*.ini | grep -vF '*'
        compgen -f -- "$word"
        ;;
    --set/*=* | --vary/*=*)
        "$gpusim" --list-policies | awk -v key="${word%%=*}" '
            /^[^ ]/ { is_chosen = index($0, key ":") || index($0, key ",") }
            /^  [^ ]/ && is_chosen { print $1 }'
        ;;
    --set/* | --vary/*)
        "$gpusim" --print-config | awk -F '[][ ]' '/^\[/ { section = $2 } /^[a-z0-9_]+ =/ { print section "." $1 "=" }'
        ;;
    *) [[ $value != [a-z]*\|* ]] || tr '|' '\n' <<<"$value" ;;
    esac
}

_gpusim() {
    local cur prev words cword
    _init_completion -n = || return
    local gpusim=${words[0]/#\~/$HOME} commands command='' help value choices=''
    commands=$("$gpusim" --help | sed -n '/^Commands/,/^$/s/^  gpusim \([a-z]*\).*/\1/p')
    ((cword > 1)) && grep -qxFe "${words[1]}" <<<"$commands" && command=${words[1]}
    help=$("$gpusim" ${command:+"$command"} --help-all | sed -n 's/^  \(-., \)\?--/--/p')
    [[ $cur == --*=* ]] && prev=${cur%%=*} cur=${cur#*=}
    value=$(awk -F '  +' -v option="$prev" '{ split($1, parts, " ") } parts[1] == option { print parts[2] }' <<<"$help")

    if [[ $value ]]; then
        choices=$(_gpusim_values "$gpusim" "$prev" "$value" "$cur")
    elif [[ $cur == -* ]]; then
        choices=$(cut -d ' ' -f 1 <<<"$help")
    elif ((cword == 1)); then
        choices=$commands$'\n'$(compgen -f -- "$cur")
    fi
    mapfile -t COMPREPLY < <(start=${cur##*=} awk 'NF && substr($0, 1, length(ENVIRON["start"])) == ENVIRON["start"]' <<<"$choices")
    if [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace 2>/dev/null
    elif [[ -e ${COMPREPLY[0]-} ]]; then
        compopt -o filenames 2>/dev/null
    fi
    return 0
}

complete -o default -F _gpusim gpusim

# shellcheck shell=bash
# Bash completion for gpumemtop. It asks the program for its options and columns, so they can't go out of date.

_gpumemtop_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

_gpumemtop_columns() {
    "$1" --list-columns 2>/dev/null | cut -d ' ' -f 1
}

_gpumemtop_pids() {
    local folders=(/proc/[0-9]*)
    echo "${folders[@]#/proc/}"
}

_gpumemtop_takes_value() {
    case $1 in
    --format | --table | --group-by | --units | --sort | --columns | --pid | --user | --output | --config) ;;
    --iterations | --delay | --filter | --gpu | --width | --poll | --count | --timeout) ;;
    --max-gpu | --max-unfreed | --since | --until | --keep | --log | --hosts | --remote-command) ;;
    *) [[ $1 =~ ^-[brat]*[ndopuFiw]$ ]] ;;
    esac
}

_gpumemtop_value() {
    local program=$1 command=$2 option=$3 word=$4 formats='text json'
    local tables='processes gpus groups host'
    case $command in
    '' | replay) formats+=' csv prometheus' ;;
    report)
        formats+=' csv'
        tables='users gpus jobs events'
        ;;
    esac
    # The items of a list that are already complete: everything up to the last comma or plus.
    local typed=${word%"${word##*[,+]}"}
    # In bundled flags such as -bu, the value belongs to the last one.
    [[ $option == --* ]] || option=-${option: -1}
    case $option in
    --format) _gpumemtop_offer -W "$formats" -- "$word" ;;
    --table) _gpumemtop_offer -W "$tables" -- "$word" ;;
    --group-by) _gpumemtop_offer -W 'job user container none' -- "$word" ;;
    --units) _gpumemtop_offer -W 'auto B KiB MiB GiB' -- "$word" ;;
    -o | --sort | --columns) _gpumemtop_offer -P "$typed" -W "$(_gpumemtop_columns "$program")" -- "${word#"$typed"}" ;;
    -p | --pid) _gpumemtop_offer -P "$typed" -W "$(_gpumemtop_pids)" -- "${word#"$typed"}" ;;
    -u | --user) _gpumemtop_offer -u -- "$word" ;;
    --hosts) _gpumemtop_offer -P "$typed" -A hostname -- "${word#"$typed"}" ;;
    --since | --until) _gpumemtop_offer -W 'now today yesterday' -- "$word" ;;
    --output | --config | --log) compopt -o default 2>/dev/null ;;
    esac
}

_gpumemtop() {
    local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command='' position
    COMPREPLY=()
    for ((position = 1; position < COMP_CWORD; position++)); do
        # Bash splits --option=value into three words.
        if [[ ${COMP_WORDS[position]} == = ]] || _gpumemtop_takes_value "${COMP_WORDS[position]}"; then
            [[ ${COMP_WORDS[position + 1]} == = ]] || ((position++))
            continue
        fi
        case $command:${COMP_WORDS[position]} in
        :explain | :fit | :probe | :run | :replay | :report) command=${COMP_WORDS[position]} ;;
        run:-- | run:[!-]*)
            compopt -o default 2>/dev/null
            [[ $previous != -- ]] || ((position + 1 < COMP_CWORD)) || _gpumemtop_offer -c -- "$word"
            return 0
            ;;
        esac
    done
    local joined=''
    [[ $word == = || $previous == = ]] && joined=yes
    [[ $word == = ]] && word=
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    if _gpumemtop_takes_value "$previous"; then
        _gpumemtop_value "$program" "$command" "$previous" "$word"
        return 0
    elif [[ $joined && $previous == --* ]]; then
        # --wait takes a time, but only after an equals sign. The others are flags.
        [[ $previous == --wait ]] || _gpumemtop_offer -W 'yes no' -- "$word"
        return 0
    fi

    case $command:$word in
    *:-*) _gpumemtop_offer -W "$("$program" ${command:+"$command"} --help 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')" -- "$word" ;;
    :*) _gpumemtop_offer -W 'explain fit probe run replay report' -- "$word" ;;
    explain:*) _gpumemtop_offer -W "$(_gpumemtop_pids)" -- "$word" ;;
    run:*)
        compopt -o default 2>/dev/null
        _gpumemtop_offer -c -- "$word"
        ;;
    replay:* | report:*) compopt -o default 2>/dev/null ;;
    esac
    return 0
}

complete -F _gpumemtop gpumemtop

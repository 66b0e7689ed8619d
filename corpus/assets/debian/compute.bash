# shellcheck shell=bash
# Work for the shell alone: compute.bash SCALE

fibonacci() {
    if (($1 < 2)); then
        ((total += $1))
    else
        fibonacci $(($1 - 1))
        fibonacci $(($1 - 2))
    fi
}

declare -A counts
for ((round = 0; round < $1; round++)); do
    total=0
    fibonacci 16
    for number in {1..4000}; do
        printf -v word 'key-%x-%s' $((number * 7919 % 1009)) "$round"
        word=${word//-/_}
        case $word in
        *a*) ((counts[${word:4:1}] += 2)) ;;
        *) [[ $word =~ _([0-9]+)_ ]] && ((counts[digits] += ${#BASH_REMATCH[1]})) ;;
        esac
    done
    echo "$total ${#counts[@]} ${counts[digits]} ${word^^}"
done

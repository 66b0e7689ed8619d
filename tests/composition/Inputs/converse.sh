#!/bin/bash
# converse.sh COMMAND...
# Starts the service once for each conversation, and prints all that it says and how it ends.

requests() {
    case $1 in
    ordinary) printf '%s\n' 'name ann' 'sign 1 pear' login wrong login sesame 'sign 3 apples' 'sign pears' 'echo 2 hi' ;;
    callback) printf '%s\n' 'name @callback' ;;
    flag) printf 'name 0123456789abcdef\1\nsign 1 pear\n' ;;
    vault) printf '%s\n' 'name @key' ;;
    parser) printf '%s\n' login sesame 'sign 8 a-name-that-is-too-long' 'sign 2 plums' ;;
    over-read) printf '%s\n' login sesame 'echo 256 x' ;;
    esac
}

for conversation in ordinary callback flag vault parser over-read; do
    echo "== $conversation"
    requests "$conversation" | "$@" <(echo sesame) 2>&1 | tr -d '\0'
    echo "status ${PIPESTATUS[1]}"
done

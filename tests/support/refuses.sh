#!/bin/bash
# refuses.sh STATUS TEXT COMMAND...
# The command must exit with STATUS and print only one line, on standard error, that starts "bailey: " and has TEXT.
status=$1 text=$2
shift 2
output=$(timeout 60 "$@" 2>&1 > >(sed 's/^/standard output: /'))
actual=$?
if [[ $actual != "$status" || $output != "bailey: "*"$text"* || $output == *$'\n'* ]]; then
    printf 'expected status %s and one line with "%s", but got status %s and:\n%s\n' \
        "$status" "$text" "$actual" "$output" >&2
    exit 1
fi

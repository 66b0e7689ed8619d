#!/bin/bash
# follow-suggestion.sh SCRATCH COMPILE_COMMAND...
# Builds a program that is stopped and prints the ignore entry that its report suggests. Then builds it again with that
# entry, and prints what it prints, which must be what the first build prints with the entry in ignore=.
set -eu
scratch=$1
shift
"$@" -o "$scratch"
if "$scratch" 2> "$scratch.report"; then
    echo "the program was not stopped" >&2
    exit 1
fi
sed '1,/-fbailey-ignore list:$/d' "$scratch.report" | tee "$scratch.list"
BAILEY_OPTIONS=ignore=$scratch.list "$scratch" > "$scratch.out"
"$@" -fbailey-ignore="$scratch.list" -o "$scratch"
"$scratch" | diff - "$scratch.out"
cat "$scratch.out"

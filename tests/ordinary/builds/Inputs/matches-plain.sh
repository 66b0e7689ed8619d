#!/bin/bash
# Usage: matches-plain.sh CLANG BAILEY_CC OUTPUT_PREFIX ARGUMENT...
# Builds one program at -O2, plain and hardened, and checks that both succeed and print the same.
set -eu

clang=$1 bailey_cc=$2 prefix=$3
shift 3

plain_arguments=()
for argument; do
    [[ $argument == -fbailey-* ]] || plain_arguments+=("$argument")
done

"$clang" -O2 "${plain_arguments[@]}" -o "$prefix.plain"
"$bailey_cc" -O2 "$@" -o "$prefix.hardened"
"$prefix.plain" >"$prefix.expected"
"$prefix.hardened" >"$prefix.found"
diff "$prefix.expected" "$prefix.found"

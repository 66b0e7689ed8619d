#!/usr/bin/env bash
# run-scenarios.sh PLAIN HARDENED OUTPUT ARGUMENT...: a program made with scenarios.h passes under both compilers.
set -euo pipefail
plain=$1 hardened=$2 output=$3
shift 3

for level in -O0 -O2; do
    for compiler in "$plain" "$hardened"; do
        program=$output.${compiler##*/}$level
        # The overflows are deliberate, so their warnings are noise.
        "$compiler" "$level" -w "$@" -o "$program"
        echo "$program"
        if [[ $compiler == "$plain" ]]; then "$program" plain; else "$program" hardened; fi
    done
done

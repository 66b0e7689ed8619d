#!/usr/bin/env bash
# run-scenarios.sh CC BAILEY_CC CXX BAILEY_CXX OUTPUT SOURCE [-xc++] FLAG...
# A program made with scenarios.h passes, plain and hardened.
set -euo pipefail
plain=$1 hardened=$2 output=$5 source=$6
if [[ ${7-} == -xc++ ]]; then plain=$3 hardened=$4; fi
shift 6
support=$(dirname "$0")/../../support

for level in -O0 -O2; do
    for compiler in "$plain" "$hardened"; do
        program=$output.${compiler##*/}$level
        # The overflows are deliberate, so their warnings are noise.
        "$compiler" "$level" -w "-I$support" "$@" "$source" -o "$program"
        echo "$program"
        if [[ $compiler == "$plain" ]]; then "$program" plain; else "$program" hardened; fi
    done
done

#!/usr/bin/env bash
# Runs clang-tidy on test, benchmark and example programs, which no compilation database covers.
set -euo pipefail
cd "$(dirname "$0")/.."

includes=(-Iinclude -Itests/support -Itests/faults/Inputs -isystem /usr/include/lua5.4 -isystem /usr/include/python3.11
    -Itests/paths/Inputs -isystem build/lint-include)
status=0
for source in "$@"; do
    standard=gnu17
    [[ $source == *.cpp ]] && standard=gnu++20
    clang-tidy-22 --quiet --config-file=tests/.clang-tidy "$source" -- \
        -std="$standard" -w -fno-caret-diagnostics "${includes[@]}" || status=1
done
exit "$status"

#!/usr/bin/env bash
# Runs clang-tidy on test, benchmark and example programs, which no compilation database covers.
set -euo pipefail
cd "$(dirname "$0")/.."

for source in "$@"; do
    standard=gnu17
    [[ $source == *.cpp ]] && standard=gnu++20
    clang-tidy-19 --quiet --extra-arg=-fno-caret-diagnostics --config-file=tests/.clang-tidy "$source" -- -std="$standard" -w -Itests/support
done

#!/usr/bin/env bash
# Runs clang-tidy on test, benchmark and example programs, which no compilation database covers.
set -euo pipefail
cd "$(dirname "$0")/.."

includes=(-Iinclude -Itests/support -Itests/faults/Inputs -isystem /usr/include/lua5.4 -isystem /usr/include/python3.11
    -Itests/paths/Inputs -Iexamples/domains/libraries -Iexamples/domains/openssl -isystem build/lint-include)
# Debian's installed minizip header is older than the source that the example is built with.
flags=(-w -Wno-incompatible-pointer-types -fno-caret-diagnostics)
status=0
for source in "$@"; do
    standard=gnu17
    [[ $source == *.cpp ]] && standard=gnu++20
    clang-tidy-22 --quiet --config-file=tests/.clang-tidy "$source" -- \
        -std="$standard" "${flags[@]}" "${includes[@]}" || status=1
done
exit "$status"

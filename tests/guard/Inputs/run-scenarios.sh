#!/usr/bin/env bash
# Builds a file of scenarios three ways, and runs each: plain, to show that the accesses get through, and in both modes.
set -euo pipefail
bailey_cc=$1 plain_cc=$2 source=$3 output=$4
shift 4
inputs=$(dirname "$0")
flags=(-D_GNU_SOURCE "-I$inputs" -Wno-inline-asm -Wno-unused-command-line-argument "$@")

for mode in none stores all; do
    if [[ $mode == none ]]; then
        "$plain_cc" "${flags[@]}" -fno-lto -c "$source" -o "$output.$mode.o"
    else
        "$bailey_cc" "${flags[@]}" "-fbailey-guard=$mode" -c "$source" -o "$output.$mode.o"
    fi
    "$bailey_cc" "-fbailey-guard=${mode/none/all}" "$inputs/scenarios.c" "$output.$mode.o" -o "$output.$mode" "${flags[@]}"
    "$output.$mode" "$mode"
done

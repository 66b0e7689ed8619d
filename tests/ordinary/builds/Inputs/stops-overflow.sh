#!/bin/bash
# Usage: stops-overflow.sh PROGRAM
# PROGRAM was built from project/. Checks that it works, and that its planted overflow is stopped with a report.
set -u

fail() {
    printf '%s %s (status %s):\n%s\n' "$program" "$1" "$status" "$output" >&2
    exit 1
}

program=$1

output=$("$program" 2>&1)
status=$?
[[ $status == 0 && $output == "hello, guest" ]] || fail "did not run normally"

output=$("$program" overflow 2>&1)
status=$?
[[ $status == 134 && $output == "bailey: function-pointer:"* ]] || fail "did not stop the overflow"

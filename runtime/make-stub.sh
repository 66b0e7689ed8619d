#!/bin/sh
# make-stub.sh LIBRARY OUTPUT: writes assembly that defines the library's exports, except for libc's names.
set -eu
symbols=$(readelf --dyn-syms --wide "$1")
echo "$symbols" | awk '
    $7 != "UND" && $8 ~ /^(__)?bailey_/ {
        sub(/@.*/, "", $8)
        print $4 == "FUNC" ? ".text" : $4 == "TLS" ? ".section .tbss, \"awT\", @nobits" : ".bss"
        print ".globl " $8
        print ".type " $8 ", @" ($4 == "FUNC" ? "function" : "object")
        print ".balign 16"
        print $8 ": .zero " ($4 == "FUNC" ? 1 : $3)
        print ".size " $8 ", . - " $8
    }
    END { print ".section .note.GNU-stack, \"\", @progbits" }' >"$2"

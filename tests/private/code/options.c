// Private mode works with another option, or is refused with the reason.
// RUN: for options in '-g -fno-omit-frame-pointer' '-fstack-protector-all -D_FORTIFY_SOURCE=3 -fstack-clash-protection' \
// RUN:         '-fcf-protection -fno-plt -fPIC -fvisibility=hidden' '-fbailey-returns=split -fexceptions' \
// RUN:         '-flto -fno-lto -fno-asynchronous-unwind-tables' '-ftrivial-auto-var-init=pattern -ftrapv -Oz' \
// RUN:         -fuse-ld=lld; do \
// RUN:     %confined -O2 $options && %t | FileCheck %s || exit 1; \
// RUN: done
// RUN: for option in -fbailey-guard -flto=thin -static -no-pie -fno-pic -save-temps -emit-llvm -fsanitize=undefined \
// RUN:         --coverage -fopenmp -mcmodel=large; do \
// RUN:     not %bailey-cc -fbailey-private -c %s -o %t.o $option 2>&1 \
// RUN:         | grep -e "^bailey: -fbailey-private cannot be combined with $option: ." || exit 1; \
// RUN: done
// RUN: %plain -c -emit-llvm %s -o %t.bc && not %bailey-cc -fbailey-private -c %t.bc -o %t.o 2>&1 | grep 'needs C source'
//
// Trusted files may use any mode, and the link needs no flag.
// RUN: %bailey-cc -fbailey-private -c %s -o %t.o
// RUN: for mode in -fbailey-returns=split -fbailey-guard=all; do \
// RUN:     %bailey-cc -fbailey-trusted $mode %S/Inputs/show.c %t.o -o %t && %t | FileCheck %s && %bailey verify %t || exit 1; \
// RUN: done
// RUN: %bailey run -- %t | FileCheck %s
// CHECK: = 99
#include "Inputs/show.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    char name[300];
    BAILEY_PRIVATE char secret[300];
    snprintf(name, sizeof name, "%d %.5s", argc, argv[0]);
    strcpy(secret, "abc");
    show(name, secret[argc + 1]);
}

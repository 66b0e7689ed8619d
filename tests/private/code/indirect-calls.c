// A call through a pointer reaches only an untrusted function or a portal, whose labels fit the call's.
// RUN: %plain %s %S/Inputs/show.c -o %t.plain
// RUN: for level in -O0 -O2; do \
// RUN:     %confined $level && %t fits | FileCheck %s --check-prefix=REACHED || exit 1; \
// RUN:     for case in argument real result leftover inside data; do \
// RUN:         not --crash %t $case 2>&1 | FileCheck %s --implicit-check-not=reached || exit 1; \
// RUN:     done; \
// RUN: done
// RUN: for case in argument real result leftover; do %t.plain $case | FileCheck %s --check-prefix=REACHED || exit 1; done
// REACHED: reached
// CHECK: bailey: private:
#include "Inputs/show.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void takes_public(long value) {
    printf("reached %ld\n", value);
}

static void takes_public_real(double value) {
    printf("reached %g\n", value);
}

static void takes_private(BAILEY_PRIVATE long value) {
    show("reached", value);
}

static BAILEY_PRIVATE long gives_private(void) {
    return 42;
}

// Hides a function's type, as a corrupted pointer would.
OPAQUE uintptr_t disguise(uintptr_t address) {
    return address;
}

#define AS(type, function) ((type)disguise((uintptr_t)(function)))

int main(int argc, char **argv) {
    BAILEY_PRIVATE long secret = argc;
    if (strcmp(argv[1], "fits") == 0)
        AS(void (*)(long), takes_private)(1);
    if (strcmp(argv[1], "argument") == 0)
        AS(void (*)(BAILEY_PRIVATE long), takes_public)(secret);
    if (strcmp(argv[1], "real") == 0)
        AS(void (*)(BAILEY_PRIVATE double), takes_public_real)((double)secret);
    if (strcmp(argv[1], "result") == 0)
        takes_public(AS(long (*)(void), gives_private)());
    if (strcmp(argv[1], "leftover") == 0)
        AS(void (*)(void), takes_public)();
    if (strcmp(argv[1], "inside") == 0)
        AS(void (*)(long), (uintptr_t)takes_public + 1)(1);
    if (strcmp(argv[1], "data") == 0)
        AS(void (*)(long), argv[0])(1);
}

// An entry for the function that writes a slot byte by byte lets that write through, and the reads stay exact.
// RUN: echo fun:deserialise > %t.list
// RUN: %plain -O2 %s -o %t && %t | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --check-prefix=UNLISTED
// RUN: for level in -O0 -O2; do \
// RUN:   %bailey-cc $level -fbailey-ignore=%t.list %s -o %t && \
// RUN:   %aborts %t | FileCheck %s --check-prefixes=CHECK,EXACT --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t middle | FileCheck %s --check-prefix=UNLISTED || exit 1; \
// RUN: done
// RUN: %bailey inspect --all %t | grep 'deserialise .*: the ignore list names it'
// CHECK: restored
// CHECK-NEXT: restored
// PLAIN: diverted
// EXACT: bailey: function-pointer: overwritten before a call
// UNLISTED-NOT: {{^}}restored
// UNLISTED: bailey: function-pointer:
#include "../faults/Inputs/fault.h"

static void restored(void) {
    mark("restored");
}

NOINLINE void deserialise(unsigned char *to, uintptr_t word) {
    for (size_t index = 0; index < sizeof word; index++)
        to[index] = (unsigned char)(word >> (8 * index));
}

int main(int argc, char **argv) {
    struct session session = {"a", intended}, *fresh = calloc(1, sizeof *fresh);
    deserialise((unsigned char *)&session + sizeof session.name, (uintptr_t)restored + (argc > 1));
    greet(&session);
    deserialise((unsigned char *)fresh + sizeof fresh->name, (uintptr_t)restored);
    greet(fresh);
    overflow(&session);
    greet(&session);
}

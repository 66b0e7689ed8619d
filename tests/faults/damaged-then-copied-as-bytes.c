// A memcpy that knows no types does not make a damaged slot good.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

NOINLINE void *duplicate(const void *bytes, size_t size) {
    return memcpy(malloc(size), bytes, size);
}

int main(void) {
    struct session original = {"a", intended};
    overflow(&original);
    greet(duplicate(&original, sizeof original));
}

// The backtrace of a changed return address shows the real caller.
// RUN: %plain -O2 %s -o %t.plain && (%t.plain || true) | grep -x diverted
// RUN: %bailey-cc -O2 -fbailey-returns=exact %s -o %t && %aborts %t | FileCheck %s
// CHECK: bailey: return-address:
// CHECK: backtrace victim (
// CHECK-NEXT: main (
#include "../faults/Inputs/fault.h"

NOINLINE static void victim(void) {
    write_word(__builtin_frame_address(0), sizeof(void *), (uintptr_t)diverted);
    mark("changed");
}

int main(void) {
    victim();
    mark("returned");
}

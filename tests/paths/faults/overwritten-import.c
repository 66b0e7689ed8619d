// The slot of a lazily bound import is aimed at a function of the program, whose address is taken.
// RUN: %gcc -O2 -Wl,-z,lazy %s -o %t
// RUN: %t | FileCheck %s --check-prefix=PLAIN
// RUN: not %paths -- %t 2>&1 | FileCheck %s --implicit-check-not=diverted
// PLAIN: diverted
// CHECK: bailey: path: call to a library's function went elsewhere
#include "paths.h"

int main(void) {
    void *volatile *slots;
    __asm__("lea _GLOBAL_OFFSET_TABLE_(%%rip), %0" : "=r"(slots));
    // The first three are the loader's. Calling a function binds its slot, which tells it from the others.
    void *before[3];
    for (int index = 0; index < 3; index++)
        before[index] = slots[3 + index];
    getppid();
    for (int index = 0; index < 3; index++)
        if (slots[3 + index] != before[index])
            slots[3 + index] = leave_marker;
    return getppid() == 0;
}

// The copy of a return address also stops a tail call, and a return from a stack where no call was made.
// RUN: %gcc -O2 -fno-omit-frame-pointer %s -o %t
// RUN: stops() { %t $1 | grep diverted && not %paths -- %t $1 2>&1 | FileCheck %s --implicit-check-not=diverted; }
// RUN: stops pointer && stops import && stops stack
// CHECK: bailey: path: return
#include "paths.h"

static void *other_stack[4096];

// It needs no sensitive call to print its marker.
OPAQUE ANY_STACK static void print_marker(void) {
    _exit(write(1, "diverted\n", 9) != 9);
}

OPAQUE static int harmless(void) {
    return 0;
}

OPAQUE static int leave_by_pointer(int (*next)(void)) {
    DIVERT_RETURN(print_marker);
    return next();
}

OPAQUE static int leave_by_import(void) {
    DIVERT_RETURN(print_marker);
    return getpid();
}

OPAQUE static void leave_by_other_stack(void) {
    other_stack[4001] = print_marker;
    __asm__ volatile("mov %0, %%rbp; leave; ret" : : "r"(&other_stack[4000]) : "memory");
}

int main(int count, char **arguments) {
    if (!strcmp(arguments[1], "pointer"))
        leave_by_pointer(harmless);
    else if (!strcmp(arguments[1], "import"))
        leave_by_import();
    else
        leave_by_other_stack();
    return 1;
}

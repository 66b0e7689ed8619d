// A report names the place, the slot and both functions. It needs no debug information and no symbols.
// RUN: %bailey-cc -g %s -o %t && %aborts %t | FileCheck %s --match-full-lines
// RUN: %bailey-cc -O2 -g %s -o %t && %aborts %t | FileCheck %s --match-full-lines
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --match-full-lines
// RUN: %bailey-cc -O2 -s %s -o %t && %aborts %t | FileCheck %s --match-full-lines
#include "../faults/Inputs/fault.h"

static struct session session = {"a", intended};

static void dispatch(void) {
    // CHECK: the slot is at [[SLOT:0x[0-9a-f]+]]
    // CHECK-NEXT: bailey: function-pointer: overwritten before a call in dispatch ({{.*}}text.c:[[#@LINE+1]])
    session.greet();
    // CHECK-NEXT: slot [[SLOT]]
    // CHECK-NEXT: expected intended{{( \(.*\))?}}
    // CHECK-NEXT: found diverted{{( \(.*\))?}}
    // CHECK-NEXT: backtrace {{dispatch|main}} ({{.*}} + 0x{{[0-9a-f]+}})
    // CHECK: if the program is correct, {{.*}} -fbailey-ignore list:
    // CHECK-NEXT: field:session.greet
    // CHECK-NOT: {{.+}}
}

int main(void) {
    dprintf(STDOUT_FILENO, "the slot is at %#lx\n", (uintptr_t)&session.greet);
    overflow(&session);
    dispatch();
}

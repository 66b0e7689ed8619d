// Hand-written assembly calls hardened code with the stack one word off. The report is still written.
// RUN: for level in -O0 -O2; do \
// RUN:   %bailey-cc $level %s -o %t && rm -f %t.jsonl && \
// RUN:   %aborts env BAILEY_OPTIONS=report=%t.jsonl %t | FileCheck %s && %records %t.jsonl | grep kind=function-pointer && \
// RUN:   %aborts %t passed | FileCheck %s || exit 1; \
// RUN: done
// CHECK: bailey: function-pointer: overwritten
// CHECK: found diverted
#include "../faults/Inputs/fault.h"

void call_misaligned(void (*function)(void));
__asm__(".pushsection .text\n"
        "call_misaligned: call *%rdi; ret\n"
        ".popsection");

struct session session = {"a", intended};

NOINLINE void call(void (*function)(void)) {
    function();
}
static void greet_directly(void) {
    session.greet();
}
static void pass_on(void) {
    call(session.greet);
}

int main(int argc, char **argv) {
    overflow(&session);
    call_misaligned(argc > 1 ? pass_on : greet_directly);
}

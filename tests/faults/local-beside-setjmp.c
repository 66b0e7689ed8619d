// A local callback that is set before setjmp has its record beside it. An overflow after setjmp is still stopped.
// RUN: %plain -w %s -o %t.plain && %t.plain | grep -x diverted
// RUN: for level in -O0 -O2; do %bailey-cc -w $level %s -o %t && %aborts %t | FileCheck %s || exit; done
// CHECK: bailey: function-pointer: local overwritten
// CHECK-NOT: {{^}}diverted
#include "Inputs/fault.h"
#include <setjmp.h>

static jmp_buf buffer;
static volatile uintptr_t word;

int main(void) {
    struct {
        uintptr_t counts[2];
        void (*greet)(void);
    } session;
    session.greet = intended;
    word = (uintptr_t)diverted;
    if (setjmp(buffer))
        return 1;
    *(volatile uintptr_t *)(session.counts + 2) = word;
    session.greet();
    return 0;
}

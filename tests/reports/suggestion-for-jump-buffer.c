// The line that a report suggests relaxes a jmp_buf that is moved as plain data.
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O0 %s | FileCheck %s
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cc -O2 %s | FileCheck %s
// CHECK: {{fun|field|global}}:
// CHECK-NEXT: resumed
#include "../faults/Inputs/fault.h"

#include <setjmp.h>

static jmp_buf original, copy;

NOINLINE static void resume(void) {
    longjmp(copy, 1);
}

int main(void) {
    if (setjmp(original)) {
        mark("resumed");
        return 0;
    }
    int ends[2];
    if (pipe(ends) != 0 || write(ends[1], (char *)original, sizeof original) < 0)
        return 1;
    if (read(ends[0], (char *)copy, sizeof copy) < 0)
        return 1;
    resume();
}

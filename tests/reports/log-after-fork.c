// A child reports and counts for itself, and does not repeat its parent's counts.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: BAILEY_OPTIONS=on_violation=log %t 2>&1 | FileCheck %s --implicit-check-not=bailey:
// CHECK-COUNT-2: bailey: function-pointer:
// CHECK: bailey: repeats: 2 times in all
// CHECK: bailey: repeats: 3 times in all
#include "../faults/Inputs/fault.h"

#include <sys/wait.h>

static void fault(int times) {
    struct session session = {"a", intended};
    overflow(&session);
    while (times--)
        greet(&session);
}

int main(void) {
    fault(3);
    if (fork() == 0)
        fault(2);
    else
        wait(NULL);
}

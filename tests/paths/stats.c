// A path that repeats is judged once, and each policy allows fewer targets than the one before.
// RUN: %gcc -O2 %s -o %t
// RUN: %paths --stats -- %t 2>&1 | FileCheck %s
// CHECK: paths checked 1000
// CHECK-NEXT: verdict cache hits 9{{[0-9][0-9]}} (9{{[0-9]\.[0-9]}}%)
// CHECK-NEXT: indirect edges checked {{[1-9][0-9]+}}
// CHECK-NEXT: targets per edge, coarse {{[89]|[1-9][0-9]}}.
// CHECK-NEXT: targets per edge, fine {{[2-7]}}.
// CHECK-NEXT: targets per edge, context-sensitive 1.

// RUN: %paths --paths-library libabsent.so -- %t 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: bailey: warning: --paths-library libabsent.so has matched no library that was loaded
#include "paths.h"

OPAQUE static int twice(int value) {
    return 2 * value;
}
OPAQUE static int negate(int value) {
    return -value;
}
OPAQUE static int apply(int (*callback)(int), int value) {
    return callback(value) + 1;
}

int main(void) {
    for (int count = 0; count < 1000; count++) {
        apply(twice, count);
        apply(negate, count);
        CHECK_PATH();
    }
}

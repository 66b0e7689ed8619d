// A pointer is aimed past the first instruction of a library's function, though the library is not recorded.
// RUN: %gcc -O2 -shared -fPIC -DLIBRARY %s -o %t.so
// RUN: %gcc -O2 %s %t.so -o %t
// RUN: %t | FileCheck %s --check-prefix=PLAIN
// RUN: not %paths -- %t 2>&1 | FileCheck %s --implicit-check-not=diverted
// PLAIN: diverted
// CHECK: bailey: path: call into the middle of a library's function
#include "paths.h"

#ifdef LIBRARY
int distance_past_test(void) {
    int distance;
    __asm__("mov $past_test - administer_start, %0" : "=r"(distance));
    return distance;
}

void administer(int is_trusted) {
    if (!is_trusted)
        return;
    __asm__ volatile("past_test:");
    leave_marker();
}

static void administer_start(int) __attribute__((alias("administer"), used));
#else
int distance_past_test(void);
void administer(int is_trusted);

static void (*volatile handler)(int) = administer;

int main(void) {
    handler = (void (*)(int))((char *)handler + distance_past_test());
    handler(0);
    puts("returned");
}
#endif

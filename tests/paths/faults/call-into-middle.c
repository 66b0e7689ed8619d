// A pointer is moved on, past its function's test of the caller's rights.
// RUN: %every-build --problem 'call to a place that does not start a function'
#include "paths.h"

extern const int distance_past_test;

OPAQUE static void administer(int is_trusted) {
    if (!is_trusted)
        return;
    __asm__ volatile("1: .pushsection .rodata\n"
                     "distance_past_test: .long 1b - administer\n"
                     ".popsection");
    leave_marker();
}

static void (*volatile handler)(int) = administer;

int main(void) {
    handler = (void (*)(int))((char *)handler + distance_past_test);
    handler(0);
    puts("returned");
}

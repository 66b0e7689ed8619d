// A pointer is aimed at the middle of a function, just after a call: a place that a return may reach.
// RUN: %every-build --problem 'call to a place that does not start a function'
#include "paths.h"

static void (*volatile handler)(void);
static volatile int is_trusted;

OPAQUE static void log_request(void) {
    handler = (void (*)(void))__builtin_return_address(0);
}

OPAQUE static void administer(void) {
    log_request();
    if (is_trusted)
        leave_marker();
}

int main(void) {
    administer();
    is_trusted = 1;
    handler();
    puts("returned");
}

// The same return to another valid call site, when the call that it answers has long left the record.
// RUN: %every-build --problem 'return to a place other than its call'
#include "paths.h"

static void *volatile earlier_site;
static volatile int is_trusted;

OPAQUE static void harmless(void) {}

OPAQUE static void log_request(void) {
    for (int count = 0; count < 10000; count++)
        harmless();
    if (earlier_site)
        DIVERT_RETURN(earlier_site);
    earlier_site = __builtin_return_address(0);
}

int main(void) {
    log_request();
    if (is_trusted)
        leave_marker();
    is_trusted = 1;
    log_request();
    puts("returned");
}

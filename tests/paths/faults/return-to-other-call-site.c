// A function returns after another of its own calls. That edge is in the graph, so only its context rules it out.
// RUN: %every-build --problem 'return to a place other than its call'
#include "paths.h"

static void *volatile earlier_site;
static volatile int is_trusted;

OPAQUE static void log_request(void) {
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

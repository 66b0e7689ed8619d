// After a diverted return, harmless calls fill the record many times over before the sensitive one.
// RUN: %every-build --problem 'return to a place other than its call'
#include "paths.h"

OPAQUE static void harmless(void) {}

OPAQUE ANY_STACK static void flush_then_mark(void) {
    for (int count = 0; count < 100000; count++)
        harmless();
    leave_marker();
}

OPAQUE static void parse(void) {
    DIVERT_RETURN(flush_then_mark);
}

int main(void) {
    parse();
    puts("returned");
}

// A function returns to the start of another, whose address is taken.
// RUN: %every-build --problem 'return to a place other than its call'
#include "paths.h"

OPAQUE static void parse(void) {
    DIVERT_RETURN(leave_marker);
}

int main(void) {
    parse();
    puts("returned");
}

// A constant callback is swapped for another, which the same call does reach from another caller.
// RUN: %every-build --problem 'call to a function other than the callback that was passed'
#include "swap.h"

OPAQUE static void greet(void) {
    puts("hello");
}

OPAQUE static void serve(void (*reply)(void)) {
    parse();
    reply();
    NO_TAIL_CALL();
}

int main(int count, char **arguments) {
    if (count > 1)
        serve(leave_marker);
    swapped_out = greet;
    swapped_in = leave_marker;
    serve(greet);
    puts("returned");
}

// The callback is swapped in one function, which hands it to a second, which jumps to it.
// RUN: %every-build --problem 'call to a function other than the callback that was passed'
#include "swap.h"

OPAQUE static void greet(void) {
    puts("hello");
}

OPAQUE static void finish(int status, void (*reply)(void)) {
    reply();
}

OPAQUE static void serve(void (*reply)(void)) {
    parse();
    finish(0, reply);
}

int main(int count, char **arguments) {
    if (count > 1)
        serve(leave_marker);
    swapped_out = greet;
    swapped_in = leave_marker;
    serve(greet);
    puts("returned");
}

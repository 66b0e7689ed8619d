// A pointer is aimed at the start of a function that the program only ever calls directly.
// RUN: %every-build --problem 'call to a place that does not start a function whose address is taken'
#include "paths.h"

OPAQUE static void greet(void) {
    puts("hello");
}

static void (*volatile handler)(void) = greet;

extern const int distance_to_marker;
__asm__(".pushsection .rodata\n"
        "distance_to_marker: .long leave_marker - greet\n"
        ".popsection");

int main(int count, char **arguments) {
    if (count > 1)
        leave_marker();
    handler = (void (*)(void))((char *)handler + distance_to_marker);
    handler();
    puts("returned");
}

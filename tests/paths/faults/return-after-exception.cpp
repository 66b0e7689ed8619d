// A function's return is still checked after it has caught an exception.
// RUN: %every-build --problem 'return to a place other than its call'
#include "paths.h"

OPAQUE static void fail() {
    throw 1;
}

OPAQUE static void parse() {
    try {
        fail();
    } catch (int) {
        DIVERT_RETURN(leave_marker);
    }
}

int main() {
    parse();
    puts("returned");
}

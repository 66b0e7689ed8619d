// A function returns straight to a function of libc, so nothing of the program runs before the sensitive call.
// RUN: %every-build --problem 'return to a place other than its call'
#include "paths.h"

static char *const command[] = {"echo", "diverted", NULL};

OPAQUE static void parse(void) {
    DIVERT_RETURN(execv);
    __asm__ volatile("" : : "D"("/bin/echo"), "S"(command) : "memory");
}

int main(void) {
    parse();
    puts("returned");
}

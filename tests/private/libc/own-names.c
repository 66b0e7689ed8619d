// A program's own function whose name only looks like a variant of libc's is not taken for libc's.
// RUN: %alike
#include "ordinary.h"

#include <unistd.h>

NOINLINE long write64(long *word, long value) {
    return *word = value + 1;
}

NOINLINE long read_chk(long value) {
    return value * 2;
}

int main(void) {
    long word = 0;
    printf("%ld %ld\n", write64(&word, 4), read_chk(3));
    fflush(stdout);
    REQUIRE(write(STDOUT_FILENO, "libc's\n", 7) == 7);
    return 0;
}

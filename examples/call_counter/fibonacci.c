/* fibonacci N: a program whose number of calls is known. */
#include <stdio.h>
#include <stdlib.h>

static long fibonacci(long n) { /* NOLINT(misc-no-recursion) */
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(int argc, char **argv) {
    printf("%ld\n", fibonacci(argc > 1 ? strtol(argv[1], NULL, 10) : 0));
}

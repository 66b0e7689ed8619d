// Large buffers that are never alive together take no more stack than under plain Clang.
// RUN: %plain -O2 -I%support %s -o %t.plain && %t.plain > %t.expected
// RUN: %bailey-cc -O2 -g -I%support %s -o %t && %t | diff %t.expected -
#include "ordinary.h"

NOINLINE int fill(void *buffer, size_t size, int depth) {
    return *(char *)memset(buffer, depth, size);
}

#define WITH_BUFFER(type)                                                                                              \
    {                                                                                                                  \
        type buffer[4096 / sizeof(type)];                                                                              \
        sum += fill(buffer, sizeof buffer, depth) + (buffer[1] != 0);                                                  \
    }

NOINLINE long descend(int depth) {
    long sum = 0;
    WITH_BUFFER(char) WITH_BUFFER(short) WITH_BUFFER(int) WITH_BUFFER(long) WITH_BUFFER(float) WITH_BUFFER(double);
    return depth ? (descend(depth - 1) + sum) % 1009 : sum;
}

int main(void) {
    printf("%ld\n", descend(1000));
    return 0;
}

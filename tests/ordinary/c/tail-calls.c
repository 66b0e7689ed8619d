// Millions of guaranteed tail calls, direct and through slots, run in constant stack although each frame has a buffer.
// RUN: %same-as-plain
#include "ordinary.h"

typedef long (*state)(long remaining, long total);
long even(long, long), odd(long, long);
state states[] = {even, odd};

NOINLINE long even(long remaining, long total) {
    if (remaining == 0)
        return total;
    struct job job;
    init_job(&job, remaining);
    total += run_job(&job);
    __attribute__((musttail)) return states[1](remaining - 1, total);
}

NOINLINE long odd(long remaining, long total) {
    __attribute__((musttail)) return even(remaining - 1, total + 1);
}

// At -O2 this becomes a jump too, with arguments on the stack.
NOINLINE long sum_eight(long a, long b, long c, long d, long e, long f, long g, long h) {
    return a + b + c + d + e + f + g * h;
}
NOINLINE long forward_eight(long a, long b, long c, long d, long e, long f, long g, long h) {
    return sum_eight(h, g, f, e, d, c, b, a);
}

int main(void) {
    printf("%ld %ld\n", states[0](3000000, 0), forward_eight(1, 2, 3, 4, 5, 6, 7, 8));
    return 0;
}

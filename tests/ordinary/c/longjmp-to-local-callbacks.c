// Locals that hold callbacks are used after longjmp: one set only before setjmp, and others that a loop sets again.
// RUN: %same-as-plain
#include "ordinary.h"
#include <setjmp.h>

static jmp_buf buffer;

NOINLINE void jump(void) {
    longjmp(buffer, 1);
}

NOINLINE int set_before(operation run, int number) {
    struct job job = {.run = nth_operation(number)};
    if (!setjmp(buffer))
        jump();
    return run(3) + job.run(5);
}

NOINLINE int set_in_a_loop(int number) {
    volatile int sum = 0;
    for (volatile int round = 0; round < 4; round++) {
        operation run = nth_operation(number + round);
        if (!setjmp(buffer))
            jump();
        sum += run(7);
    }
    return sum;
}

// The standard leaves the local's value open here, but either one is a real callback.
NOINLINE int set_after(int number) {
    operation run = nth_operation(number);
    if (!setjmp(buffer)) {
        run = nth_operation(number + 1);
        run(0);
        jump();
    }
    return run(0);
}

int main(void) {
    for (int number = 0; number < 3; number++)
        printf("%d %d %d\n", set_before(negate, number), set_in_a_loop(number), set_after(number));
    return 0;
}

// Slots live in compound literals, at file scope and in a loop, and are changed there.
// RUN: %same-as-plain
#include "ordinary.h"

struct job *standing = &(struct job){.run = square, .input = 9};
operation *steps = (operation[]){twice, square, NULL};

NOINLINE int run_steps(const operation *step) {
    int value = 3;
    while (*step)
        value = (*step++)(value);
    return value;
}

int main(void) {
    printf("%d %d\n", run_job(standing), run_steps(steps));
    steps[0] = negate;
    for (int i = 0; i < 3; i++) {
        printf("%d ", run_job(&(struct job){.run = nth_operation(i), .input = 5}));
        printf("%d ", run_steps((operation[]){steps[0], nth_operation(i), twice, NULL}));
        printf("%d ", (operation[]){twice, square, negate}[i](7));
        *standing = (struct job){.run = standing->run == square ? twice : square, .input = i};
        printf("%d %d\n", run_job(standing), run_steps(&(operation){NULL}));
    }
    return 0;
}

// Inline assembly reads and writes slots, through registers and memory operands.
// RUN: %same-as-plain
#include "ordinary.h"

NOINLINE operation exchange(struct job *job, operation value) {
    __asm__ volatile("xchgq %0, %1" : "+r"(value), "+m"(job->run));
    return value;
}

NOINLINE void move(struct job *to, const struct job *from) {
    __asm__("movq %1, %0" : "=r"(to->run) : "m"(from->run));
}

int main(void) {
    struct job first, second;
    init_job(&first, 0);
    init_job(&second, 2);
    operation old = exchange(&first, square);
    move(&second, &first);
    printf("%d %d %d\n", old(5), run_job(&first), run_job(&second));
    return 0;
}

// Guaranteed tail calls return a struct with a callback, or a pointer to one, and still run in constant stack.
// RUN: %same-as-plain
#include "ordinary.h"

struct step {
    operation run;
    int input;
};

NOINLINE struct step make_step(operation run) {
    return (struct step){run, 5};
}
NOINLINE struct step forward_step(operation run) {
    __attribute__((musttail)) return make_step(run);
}

struct job *(*next)(struct job *, long);

NOINLINE struct job *count_down(struct job *job, long remaining) {
    if (remaining == 0)
        return job;
    __attribute__((musttail)) return next(job, remaining - 1);
}

int main(void) {
    struct step step = forward_step(square);
    struct job job;
    init_job(&job, 2);
    next = count_down;
    printf("%d %d\n", step.run(step.input), run_job(count_down(&job, 2000000)));
    return 0;
}

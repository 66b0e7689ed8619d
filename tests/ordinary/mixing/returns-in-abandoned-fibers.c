// Fibers with split and exact frames are dropped half-way, and new ones run to the end in the recycled stacks.
// RUN: %same-as-plain --other-mode-object=OTHER
#include "ordinary.h"
#include <ucontext.h>

int with_frame(operation next, int argument);

#ifdef OTHER
int with_frame(operation next, int argument) {
    struct job job;
    init_job(&job, argument);
    return next(argument) + run_job(&job);
}
#else
static ucontext_t scheduler, fiber;
static long total;

static int descend(int depth) {
    struct job job;
    init_job(&job, depth);
    return (depth ? with_frame(descend, depth - 1) : swapcontext(&fiber, &scheduler)) + run_job(&job);
}

static void fiber_main(int depth) {
    total += descend(depth);
}

int main(void) {
    for (int i = 0; i < 3000; i++) {
        size_t size = 32768 + 48 * (i % 11);
        getcontext(&fiber);
        fiber.uc_stack = (stack_t){.ss_sp = malloc(size), .ss_size = size};
        fiber.uc_link = &scheduler;
        makecontext(&fiber, (void (*)(void))fiber_main, 1, i % 7);
        swapcontext(&scheduler, &fiber);
        if (i % 2)
            swapcontext(&scheduler, &fiber);
        free(fiber.uc_stack.ss_sp);
    }
    printf("%ld\n", total);
    return 0;
}
#endif

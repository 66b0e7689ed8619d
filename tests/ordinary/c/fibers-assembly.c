// Fibers switch by hand-written assembly, as PHP's do, so that no library sees the change of stack.
// RUN: %same-as-plain --foreign-object=%S/Inputs/switch-stack.S
#include "ordinary.h"

void switch_stack(void **save, void *load);

static void *scheduler, *fibers[3];
static int current;

NOINLINE void work(int id, int depth) {
    struct job job;
    init_job(&job, id * 5 + depth);
    switch_stack(&fibers[id], scheduler);
    if (depth > 0)
        work(id, depth - 1);
    printf("%d: %c %d\n", id, job.name[0], run_job(&job));
}

static void fiber_main(void) {
    for (int id = current;;)
        work(id, id + 1);
}

NOINLINE void resume(int id) {
    struct job job;
    init_job(&job, 25);
    current = id;
    switch_stack(&scheduler, fibers[id]);
    REQUIRE(job.name[0] == 'z' && run_job(&job) == 784);
}

int main(void) {
    for (int id = 0; id < 3; id++) {
        void **top = (void **)calloc(8192, sizeof(void *)) + 8192;
        top[-2] = (void *)fiber_main;
        fibers[id] = top - 8;
    }
    for (int turn = 0; turn < 30; turn++)
        resume(turn % 3);
    return 0;
}

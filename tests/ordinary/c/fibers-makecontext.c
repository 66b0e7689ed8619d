// Fibers made by makecontext keep their locals across switches, on stacks from the heap, bss, mmap and main's frame.
// RUN: %same-as-plain
#include "ordinary.h"
#include <sys/mman.h>
#include <ucontext.h>

enum { FIBERS = 4, STACK = 65536 };
static ucontext_t scheduler, fibers[FIBERS];
static char in_bss[STACK];

NOINLINE void work(int id, int depth) {
    struct job job;
    init_job(&job, id * 7 + depth);
    swapcontext(&fibers[id], &scheduler);
    if (depth > 0)
        work(id, depth - 1);
    printf("%d: %c %d\n", id, job.name[0], run_job(&job));
}

NOINLINE void resume(int id) {
    struct job job;
    init_job(&job, 25);
    swapcontext(&scheduler, &fibers[id]);
    REQUIRE(job.name[0] == 'z' && run_job(&job) == 784);
}

int main(void) {
    char in_frame[STACK];
    void *stacks[] = {malloc(STACK), in_bss, in_frame,
                      mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)};
    for (int id = 0; id < FIBERS; id++) {
        getcontext(&fibers[id]);
        fibers[id].uc_stack = (stack_t){.ss_sp = stacks[id], .ss_size = STACK};
        fibers[id].uc_link = &scheduler;
        makecontext(&fibers[id], (void (*)(void))work, 2, id, 3);
    }
    for (int turn = 0; turn < 5 * FIBERS; turn++)
        resume(turn % FIBERS);
    return 0;
}

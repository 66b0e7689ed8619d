// A fiber is suspended in one thread and resumed in another, after the first has exited.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>
#include <ucontext.h>

static ucontext_t fiber, carrier;

NOINLINE void work(int depth) {
    struct job job;
    init_job(&job, depth);
    swapcontext(&fiber, &carrier);
    if (depth > 0)
        work(depth - 1);
    printf("%c %d\n", job.name[0], run_job(&job));
}

static void *carry(void *unused) {
    struct job job;
    init_job(&job, 25);
    swapcontext(&carrier, &fiber);
    REQUIRE(job.name[0] == 'z' && run_job(&job) == 784);
    return unused;
}

int main(void) {
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = malloc(65536), .ss_size = 65536};
    fiber.uc_link = &carrier;
    makecontext(&fiber, (void (*)(void))work, 1, 4);
    for (int i = 0; i < 6; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, carry, NULL) == 0);
        pthread_join(thread, NULL);
    }
    return 0;
}

// The records and mirrors of stacks go back when their threads end, and when fibers' stacks are unmapped.
// RUN: %same-as-plain -pthread
#include "memory_use.h"
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { THREADS = 60, DEPTH = 3000, FIBERS = 4000, FIBER_STACK = 16384 };

static pthread_barrier_t all_running;

NOINLINE int descend(int depth) {
    struct job job;
    init_job(&job, depth);
    return (depth ? descend(depth - 1) : 0) + run_job(&job);
}

static void *serve(void *result) {
    *(int *)result = descend(DEPTH);
    pthread_barrier_wait(&all_running);
    return NULL;
}

static void fiber(void) {
    REQUIRE(descend(20) != 0);
}

int main(void) {
    static char *stacks[FIBERS];
    static ucontext_t back, context;
    long before = resident_kib(), space = address_space_kib();
    for (int n = 0; n < FIBERS; n++) {
        getcontext(&context);
        stacks[n] = mmap(NULL, FIBER_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(stacks[n] != MAP_FAILED);
        context.uc_stack = (stack_t){.ss_sp = stacks[n], .ss_size = FIBER_STACK};
        context.uc_link = &back;
        makecontext(&context, fiber, 0);
        swapcontext(&back, &context);
    }
    // The stacks take 62 MiB.
    REQUIRE(address_space_kib() - space < 400 << 10);
    for (int n = 0; n < FIBERS; n++)
        REQUIRE(munmap(stacks[n], FIBER_STACK) == 0);
    REQUIRE(resident_kib() - before < 3072);

    pthread_t threads[THREADS];
    int results[THREADS];
    pthread_barrier_init(&all_running, NULL, THREADS);
    for (int n = 0; n < THREADS; n++)
        REQUIRE(pthread_create(&threads[n], NULL, serve, &results[n]) == 0);
    for (int n = 0; n < THREADS; n++)
        pthread_join(threads[n], NULL);
    // Keeping them would take over 12,000 KiB.
    REQUIRE(resident_kib() - before < 5120);
    printf("%d\n", results[THREADS - 1]);
    return 0;
}

// A handler on an alternate stack leaves by siglongjmp, many times. That stack is on the heap, then in a local.
// RUN: %same-as-plain
#include "ordinary.h"
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf recovery;
static volatile long total;

static void handler(int number) {
    struct job job;
    init_job(&job, number);
    total += run_job(&job);
    siglongjmp(recovery, 1);
}

NOINLINE int descend(int depth) {
    struct job job;
    init_job(&job, depth);
    return (depth ? descend(depth - 1) : raise(SIGUSR1)) + run_job(&job);
}

NOINLINE void exercise(void *memory, size_t size) {
    struct job survivor;
    init_job(&survivor, 1);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = size}, NULL) == 0);
    for (volatile int i = 0; i < 5000; i++)
        if (sigsetjmp(recovery, 1) == 0)
            descend(20);
    printf("%ld %d\n", total, run_job(&survivor));
}

int main(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    char local[65536];
    exercise(malloc(sizeof local), sizeof local);
    exercise(local, sizeof local);
    return 0;
}

// The program catches its own stack overflow on an alternate stack, and carries on.
// RUN: ulimit -S -s 8192 && %same-as-plain
#include "ordinary.h"
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf recovery;

static void on_overflow(int number) {
    struct job job;
    init_job(&job, number);
    siglongjmp(recovery, run_job(&job) != 0);
}

NOINLINE int descend(long depth) {
    struct job jobs[8];
    init_job(&jobs[depth % 8], depth % 1000);
    return (depth ? descend(depth - 1) : 0) + run_job(&jobs[depth % 8]);
}

int main(void) {
    sigaltstack(&(stack_t){.ss_sp = malloc(65536), .ss_size = 65536}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_overflow, .sa_flags = SA_ONSTACK}, NULL);
    for (volatile int round = 0; round < 2; round++) {
        if (sigsetjmp(recovery, 1) == 0)
            printf("%d\n", descend(10000000));
        printf("too deep; a short one gives %d\n", descend(10));
    }
    return 0;
}

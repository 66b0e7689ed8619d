// Fibers start by setcontext and then switch by _setjmp and _longjmp, as in OpenSSL and QEMU.
// RUN: %same-as-plain
#include "ordinary.h"
#include <setjmp.h>
#include <ucontext.h>

static jmp_buf scheduler, fibers[3];

NOINLINE void transfer(jmp_buf from, jmp_buf to) {
    if (_setjmp(from) == 0)
        _longjmp(to, 1);
}

NOINLINE void step(int id, int round) {
    struct job job;
    init_job(&job, id * 5 + round);
    transfer(fibers[id], scheduler);
    printf("%d: %c %d\n", id, job.name[0], run_job(&job));
}

static void fiber_main(int id) {
    for (int round = 0;; round++)
        step(id, round);
}

NOINLINE void start(int id) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = malloc(65536), .ss_size = 65536};
    makecontext(&context, (void (*)(void))fiber_main, 1, id);
    if (_setjmp(scheduler) == 0)
        setcontext(&context);
}

int main(void) {
    for (int id = 0; id < 3; id++)
        start(id);
    for (int turn = 0; turn < 12; turn++)
        transfer(scheduler, fibers[turn % 3]);
    return 0;
}

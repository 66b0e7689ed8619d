// A fiber may return on one thread from a call that it made on another, and its stack may share a place in the record.
// RUN: %every-build
#include "paths.h"
#include <pthread.h>
#include <ucontext.h>

enum { STACK_SIZE = 1 << 16, ROUNDS = 6 };
static ucontext_t scheduler, fibers[2], *current;
static int steps;

OPAQUE static void yield(void) {
    swapcontext(current, &scheduler);
    NO_TAIL_CALL();
}

OPAQUE static void work(int kind) {
    for (;; steps += 1 + CHECK_PATH()) {
        if (kind != steps / 2 % 2) {
            yield();
            steps += 2;
            yield();
            steps -= 2;
        } else {
            yield();
        }
    }
}

static void *resume_all(void *unused) {
    for (current = fibers; current < fibers + 2; current++)
        swapcontext(&scheduler, current);
    return NULL;
}

int main(void) {
    char *stacks =
        mmap(NULL, (1L << 32) + STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (long index = 0; index < 2; index++) {
        getcontext(&fibers[index]);
        fibers[index].uc_stack = (stack_t){.ss_sp = stacks + (index << 32), .ss_size = STACK_SIZE};
        makecontext(&fibers[index], (void (*)(void))work, 1, (int)index);
    }
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        resume_all(NULL);
        pthread_create(&thread, NULL, resume_all, NULL);
        pthread_join(thread, NULL);
    }
    printf("%d\n", steps);
    return 0;
}

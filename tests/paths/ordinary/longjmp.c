// Jumps out of deep calls and out of a library's callback, and switches between stacks.
// RUN: %every-build
#include "paths.h"
#include <setjmp.h>
#include <ucontext.h>

static jmp_buf way_out;
static void *builtin_way_out[5];
static ucontext_t scheduler, fibers[2];

OPAQUE static int descend(int depth) {
    if (!depth)
        longjmp(way_out, 1);
    return descend(depth - 1) + CHECK_PATH();
}

static int compare(const void *one, const void *other) {
    return descend(2);
}

OPAQUE static int attempt(int depth) {
    if (setjmp(way_out))
        return CHECK_PATH() + depth;
    if (depth)
        descend(depth);
    qsort((int[]){1, 2}, 2, sizeof(int), compare);
    return -1;
}

OPAQUE static void leave(void) {
    __builtin_longjmp(builtin_way_out, 1);
}

OPAQUE static int attempt_builtin(void) {
    if (__builtin_setjmp(builtin_way_out))
        return CHECK_PATH() + 1;
    leave();
    return 0;
}

OPAQUE static void yield(int self) {
    swapcontext(&fibers[self], &scheduler);
    CHECK_PATH();
}

static void run_fiber(int self) {
    for (int turn = 0; turn < 2; turn++) {
        printf("fiber %d\n", self);
        yield(self);
    }
}

int main(void) {
    printf("%d %d %d %d\n", attempt(0), attempt(3), attempt(200), attempt_builtin());
    static char stacks[2][1 << 16];
    for (int index = 0; index < 2; index++) {
        getcontext(&fibers[index]);
        fibers[index].uc_stack = (stack_t){.ss_sp = stacks[index], .ss_size = sizeof stacks[index]};
        fibers[index].uc_link = &scheduler;
        makecontext(&fibers[index], (void (*)(void))run_fiber, 1, index);
    }
    for (int turn = 0; turn < 6; turn++) {
        swapcontext(&scheduler, &fibers[turn % 2]);
        CHECK_PATH();
    }
}

// Fibers' stacks from malloc, and the jump buffers on them, leave little behind once they are freed and trimmed.
// RUN: %same-as-plain
#include "memory_use.h"
#include <malloc.h>
#include <setjmp.h>
#include <ucontext.h>

enum { FIBERS = 300, STACK = 64 << 10, DEPTH = 120 };

NOINLINE int descend(int depth) {
    jmp_buf here;
    if (setjmp(here))
        return depth ? descend(depth - 1) + 1 : 0;
    longjmp(here, 1);
}

static void fiber(void) {
    REQUIRE(descend(DEPTH) == DEPTH);
}

int main(void) {
    static ucontext_t back, context;
    static void *stacks[FIBERS];
    long before = resident_kib();
    for (int n = 0; n < FIBERS; n++) {
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = stacks[n] = malloc(STACK), .ss_size = STACK};
        context.uc_link = &back;
        makecontext(&context, fiber, 0);
        swapcontext(&back, &context);
    }
    // The last keeps the heap mapped.
    for (int n = 0; n < FIBERS - 1; n++)
        free(stacks[n]);
    malloc_trim(0);
    // Keeping them would take over 20,000 KiB.
    REQUIRE(resident_kib() - before < 4096);
    puts("flat");
    return 0;
}

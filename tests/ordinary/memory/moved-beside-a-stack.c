// mremap moves memory that cannot be read, from right beside a stack, and from where one was.
// RUN: %same-as-plain
#include "ordinary.h"
#include <sys/mman.h>
#include <ucontext.h>

enum { SIZE = 1 << 16 };

static void fiber(void) {
    struct job job;
    init_job(&job, 1);
    printf("%d\n", run_job(&job));
}

int main(void) {
    static ucontext_t back, context;
    char *range = mmap(NULL, 4 * (size_t)SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(range != MAP_FAILED && getcontext(&context) == 0);
    context.uc_stack = (stack_t){.ss_sp = range, .ss_size = SIZE};
    context.uc_link = &back;
    makecontext(&context, fiber, 0);
    swapcontext(&back, &context);
    REQUIRE(mprotect(range, 4 * (size_t)SIZE, PROT_NONE) == 0);
    for (size_t from = 0; from < 2; from++)
        REQUIRE(mremap(range + (from * SIZE), SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, range + ((2 + from) * SIZE)) !=
                MAP_FAILED);
    return 0;
}

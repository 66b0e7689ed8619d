// A parked fiber's stack is saved to a file, discarded whole or page by page, and read back. Its returns, callbacks,
// jump buffers, checked data and buffers are as they were. Once it has ended, the memory can be used as zeroes.
// RUN: %same-as-plain
// RUN: %bailey-cc -O2 -I%support %s -o %t && %if !monitored %{ %bailey run -- %} %t | FileCheck %s
// CHECK: as zeroes: 0
#include "ordinary.h"
#include <bailey/data.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, STACK = 256 << 10, JOBS = 400 };

struct account {
    BAILEY_CHECKED int level;
};

static ucontext_t back, context;

NOINLINE void set_level(struct account *account, int level) {
    account->level = level;
}

NOINLINE int level_of(const struct account *account) {
    return account->level;
}

NOINLINE long descend(int depth) {
    struct job jobs[JOBS];
    struct account account;
    operation volatile contained = nth_operation(depth);
    jmp_buf here;
    for (int n = 0; n < JOBS; n++)
        init_job(&jobs[n], n + depth);
    set_level(&account, depth + 1);
    volatile long total = 0;
    if (!setjmp(here)) {
        total = depth ? descend(depth - 1) : swapcontext(&context, &back);
        longjmp(here, 1);
    }
    for (int n = 0; n < JOBS; n++)
        total += run_job(&jobs[n]);
    return total + level_of(&account) + contained(depth);
}

static void fiber(void) {
    printf("%ld\n", descend(8));
}

// This one has a slot, but nothing for the split stack to move.
static void bare_fiber(void) {
    static jmp_buf elsewhere;
    operation volatile contained = nth_operation(getpid() > 0);
    if (!setjmp(elsewhere))
        swapcontext(&context, &back);
    printf("%d\n", contained(3));
}

static char *run_with_a_pause(void (*function)(void), size_t step) {
    // The space above keeps other stacks away.
    char *stack = mmap(NULL, 3 * (size_t)STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int file = memfd_create("parked", 0);
    REQUIRE(stack != MAP_FAILED && file >= 0 && getcontext(&context) == 0);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    context.uc_link = &back;
    makecontext(&context, function, 0);
    REQUIRE(swapcontext(&back, &context) == 0);

    REQUIRE(write(file, stack, STACK) == STACK);
    for (size_t done = 0; done < STACK; done += step)
        REQUIRE(madvise(stack + done, step, MADV_DONTNEED) == 0);
    REQUIRE(pread(file, stack, STACK, 0) == STACK && swapcontext(&back, &context) == 0);
    return stack;
}

int main(void) {
    struct job job;
    init_job(&job, 0);
    run_with_a_pause(bare_fiber, STACK);
    run_with_a_pause(fiber, PAGE);
    char *stack = run_with_a_pause(fiber, STACK);
    set_level((struct account *)stack, run_job(&job));
    REQUIRE(madvise(stack, STACK, MADV_DONTNEED) == 0);
    printf("as zeroes: %d\n", level_of((struct account *)stack));
    return 0;
}

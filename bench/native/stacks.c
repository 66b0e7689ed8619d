// stacks threads|fibers|churn COUNT: has COUNT threads or fibers alive at once, each with a few frames of callbacks; or
// COUNT times starts and ends a thread, a fiber, and a mapping at a new address.
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK = 64 << 10, DEPTH = 50 };

struct frame {
    unsigned long (*step)(unsigned long);
    char text[64];
};

static pthread_barrier_t all_running;
static _Atomic unsigned long sum;

static unsigned long increment(unsigned long value) {
    return value + 1;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is the point
__attribute__((noinline)) static unsigned long descend(int depth) {
    struct frame frame = {increment, "frame"};
    __asm__ volatile("" : : "r"(&frame) : "memory");
    return frame.step(depth ? descend(depth - 1) : 0) + strlen(frame.text);
}

static void run_fiber(void) {
    sum += descend(DEPTH);
}

static void *run_thread(void *unused) {
    run_fiber();
    pthread_barrier_wait(&all_running);
    return unused;
}

static void threads(size_t count) {
    pthread_t *all = calloc(count, sizeof *all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK);
    pthread_barrier_init(&all_running, NULL, count);
    for (size_t i = 0; i < count; i++)
        if (!all || pthread_create(&all[i], &attributes, run_thread, NULL) != 0)
            errx(1, "cannot start thread %zu", i);
    for (size_t i = 0; i < count; i++)
        pthread_join(all[i], NULL);
    free(all);
}

static void *start_fiber(uintptr_t hint) {
    static ucontext_t back;
    static ucontext_t context;
    void *stack = mmap((void *)hint, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED || getcontext(&context) != 0)
        err(1, "cannot start a fiber");
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    context.uc_link = &back;
    makecontext(&context, run_fiber, 0);
    swapcontext(&back, &context);
    return stack;
}

int main(int argc, char **argv) {
    size_t count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (!count)
        errx(2, "usage: stacks threads|fibers|churn COUNT");
    if (strcmp(argv[1], "threads") == 0)
        threads(count);
    for (size_t i = 0; strcmp(argv[1], "fibers") == 0 && i < count; i++)
        start_fiber(0);
    for (size_t i = 0; strcmp(argv[1], "churn") == 0 && i < count; i++) {
        threads(1);
        munmap(start_fiber(0x600000000000 + ((i % 4096) << 24)), STACK);
    }
    printf("%lu\n", sum);
}

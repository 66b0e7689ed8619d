// Recursion uses most of the stack that it was given: the main thread's, a small and a large thread's, a raised limit.
// RUN: ulimit -S -s 8192 && %same-as-plain
#include "ordinary.h"
#include <pthread.h>
#include <sys/resource.h>

enum { FRAME = 1100, MIB = 1 << 20 };

NOINLINE long descend(long depth) {
    struct job jobs[32];
    init_job(&jobs[depth % 32], depth);
    return (depth ? descend(depth - 1) : 0) + run_job(&jobs[depth % 32]);
}

static void *fill_stack(void *size) {
    printf("%ld\n", descend((size_t)size / 4 * 3 / FRAME));
    return NULL;
}

static void fill_thread_stack(size_t size) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size);
    REQUIRE(pthread_create(&thread, &attributes, fill_stack, (void *)size) == 0);
    pthread_join(thread, NULL);
}

int main(void) {
    fill_stack((void *)(8L * MIB));
    fill_thread_stack(65536);
    fill_thread_stack(32 * MIB);

    // Compilers raise their own limit like this.
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = 32 * MIB;
    if (setrlimit(RLIMIT_STACK, &limit) == 0)
        fill_stack((void *)(32L * MIB));
    return 0;
}

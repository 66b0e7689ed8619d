// The record takes address space in proportion to each thread's stack, so limits on it can stay.
// RUN: %gcc -O2 %s -o %t && ulimit -S -s 8192
// RUN: %paths -- %t own
// RUN: ulimit -v 1000000 && %paths -- %t
#include "paths.h"
#include <pthread.h>
#include <sys/resource.h>

enum { THREADS = 100 };
static pthread_barrier_t all_started;

static void *meet(void *unused) {
    pthread_barrier_wait(&all_started);
    return unused;
}

int main(int count, char **arguments) {
    if (count > 1)
        REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){200 << 20, 200 << 20}) == 0);
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_barrier_init(&all_started, NULL, THREADS);
    for (int index = 0; index < THREADS; index++)
        REQUIRE(pthread_create(&threads[index], &attributes, meet, NULL) == 0);
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    REQUIRE(mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    return 0;
}

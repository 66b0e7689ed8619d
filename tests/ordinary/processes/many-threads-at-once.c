// A thousand threads with small stacks are alive at once, each with its own locals.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>

enum { THREADS = 1000 };
static pthread_barrier_t all_started;

static void *worker(void *number) {
    struct job job;
    init_job(&job, (long)number);
    pthread_barrier_wait(&all_started);
    REQUIRE(job.name[0] == 'a' + (long)number % 26);
    return (void *)(long)run_job(&job);
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    pthread_barrier_init(&all_started, NULL, THREADS);
    for (long i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], &small, worker, (void *)i) == 0);
    long total = 0;
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        total += (long)result;
    }
    printf("%ld\n", total);
    return 0;
}

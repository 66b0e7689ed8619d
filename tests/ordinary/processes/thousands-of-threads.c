// Thousands of short threads, joined and detached, leave no memory behind.
// RUN: %same-as-plain
#include "memory_use.h"
#include "ordinary.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

static atomic_long total;
static sem_t done;

static void *worker(void *number) {
    struct job job;
    init_job(&job, (long)number);
    total += run_job(&job);
    sem_post(&done);
    return NULL;
}

static void run_batches(int batches) {
    while (batches--) {
        pthread_t threads[20];
        for (long i = 0; i < 20; i++)
            REQUIRE(pthread_create(&threads[i], NULL, worker, (void *)i) == 0);
        for (int i = 0; i < 20; i++) {
            REQUIRE((i % 2 ? pthread_detach(threads[i]) : pthread_join(threads[i], NULL)) == 0);
            sem_wait(&done);
        }
    }
}

int main(void) {
    sem_init(&done, 0, 0);
    run_batches(20);
    long before = resident_kib();
    run_batches(150);
    printf("%ld\n", total);
    // One page left by each thread would be 12,000 KiB.
    REQUIRE(resident_kib() - before < 4096);
    return 0;
}

// Threads assign different functions to one member at the same moment, and it is called once they have all stopped.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>

#define ROUNDS 2000

static struct job *job;
static pthread_barrier_t barrier;

NOINLINE void assign(struct job *to, operation run) {
    to->run = run;
}

static void *worker(void *is_first) {
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&barrier);
        for (int repeat = 0; repeat < 500; repeat++)
            assign(job, is_first ? twice : square);
        pthread_barrier_wait(&barrier);
        REQUIRE(job->run(2) == 4);
    }
    return NULL;
}

int main(void) {
    pthread_t thread;
    job = calloc(1, sizeof *job);
    REQUIRE(pthread_barrier_init(&barrier, NULL, 2) == 0 && pthread_create(&thread, NULL, worker, NULL) == 0);
    worker(job);
    printf("%d\n", pthread_join(thread, NULL));
    return 0;
}

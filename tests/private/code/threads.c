// Each thread has its own data stacks and thread-local variables, and a child process has a copy of both regions.
// RUN: %like-plain
#include "Inputs/show.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 10000 };

static _Thread_local LABEL long own = 100;
static _Thread_local const char *name = "thread";
static LABEL long total;
static atomic_int finished;

OPAQUE void add(LABEL long *to, long amount) {
    *to += amount;
}

static void *work(void *number) {
    LABEL long local = 0;
    for (int round = 0; round < ROUNDS; round++) {
        add(&own, (long)number);
        add(&local, name[0]);
        __atomic_fetch_add(&total, 1, __ATOMIC_RELAXED);
    }
    __atomic_fetch_add(&total, own + local, __ATOMIC_RELAXED);
    finished++;
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    for (long index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, work, (void *)index);
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    SHOW(finished);
    if (fork() == 0) {
        SHOW(++total + ++own);
        _exit(0);
    }
    wait(NULL);
    SHOW(total + own);
}

// A robust mutex passes to the next thread or process when its owner ends, whether or not that one is waiting yet.
// RUN: %alike
#include "ordinary.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 4, TURNS = 2000 };

static struct shared {
    pthread_mutex_t mutex;
    sem_t is_held;
    int count;
} *shared;

#define SHOW(call, ...) printf(#call ": %d\n", pthread_mutex_##call(&shared->mutex, ##__VA_ARGS__))

static void renew(int kind) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, kind);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    REQUIRE(pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) == 0);
    SHOW(init, &attributes);
}

static void *abandon(void *lingers) {
    REQUIRE(pthread_mutex_lock(&shared->mutex) == 0);
    sem_post(&shared->is_held);
    usleep(lingers ? 30000 : 0);
    return NULL;
}

static void abandon_in_child(void *lingers) {
    if (fork() == 0) {
        abandon(lingers);
        _exit(0);
    }
    sem_wait(&shared->is_held);
}

// Each ends while it holds the mutex.
static void *count(void *unused) {
    for (int turn = 1;; turn++) {
        int error = pthread_mutex_lock(&shared->mutex);
        REQUIRE(!error || (error == EOWNERDEAD && pthread_mutex_consistent(&shared->mutex) == 0));
        shared->count++;
        if (turn == TURNS)
            return unused;
        REQUIRE(pthread_mutex_unlock(&shared->mutex) == 0);
    }
}

static void try_kind(int kind) {
    renew(kind);
    abandon_in_child(shared);
    SHOW(unlock);
    SHOW(lock);
    SHOW(consistent);
    SHOW(consistent);
    SHOW(trylock);
    SHOW(timedlock, &(struct timespec){1, 0});
    for (int depth = 0; depth < 3; depth++)
        SHOW(unlock);
    wait(NULL);

    abandon_in_child(NULL);
    wait(NULL);
    SHOW(trylock);
    SHOW(unlock);
    SHOW(lock);
    SHOW(destroy);
}

int main(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&shared->is_held, 1, 0);
    try_kind(PTHREAD_MUTEX_NORMAL);
    try_kind(PTHREAD_MUTEX_RECURSIVE);
    try_kind(PTHREAD_MUTEX_ERRORCHECK);

    renew(PTHREAD_MUTEX_NORMAL);
    pthread_t threads[WORKERS];
    for (int index = 0; index < WORKERS; index++)
        REQUIRE(pthread_create(&threads[index], NULL, count, NULL) == 0);
    for (int index = 0; index < WORKERS; index++)
        pthread_join(threads[index], NULL);
    SHOW(lock);
    REQUIRE(shared->count == WORKERS * TURNS);
    return 0;
}

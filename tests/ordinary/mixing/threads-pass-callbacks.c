// Many threads pass callbacks through a locked queue, an atomic mailbox and neighbouring slots, and raise no alarm.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 16, ROUNDS = 20000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct job queue[THREADS];
static int queued;
static struct job *_Atomic mailbox;
static _Atomic(operation) hook = twice;
operation neighbours[THREADS];
static atomic_long total;

static void *worker(void *number) {
    long sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct job local, *sent = malloc(sizeof *sent);
        init_job(&local, round);
        pthread_mutex_lock(&lock);
        queue[queued++] = local;
        pthread_mutex_unlock(&lock);

        pthread_mutex_lock(&lock);
        *sent = queue[0];
        memmove(queue, queue + 1, --queued * sizeof *queue);
        pthread_mutex_unlock(&lock);

        struct job *received = atomic_exchange(&mailbox, sent);
        sum += received ? run_job(received) : 0;
        free(received);

        neighbours[(long)number] = atomic_exchange(&hook, round % 2 ? twice : square);
        REQUIRE(run_job(&local) && neighbours[(long)number](2) == 4);
    }
    total += sum;
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, worker, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", total + run_job(mailbox));
    return 0;
}

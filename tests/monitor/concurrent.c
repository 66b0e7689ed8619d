// Threads, signal handlers and forks all write the log at once. There is no alarm, and no event is lost.
// RUN: %bailey-cc -O2 -pthread %s -o %t && %bailey-cc -O2 -pthread -fbailey-guard -static %s -o %t.guarded
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not=bailey:
// RUN: %bailey run --stats -- %t %{check}
// RUN: %bailey run --stats --verifiers 0 -- %t %{check}
// RUN: %bailey run --stats --verifiers 3 -- %t.guarded %{check}
// RUN: %on-keys env BAILEY_OPTIONS=records=pkey %bailey run --stats -- %t few %{check}
// CHECK: sent [[#SENT:]]
// CHECK: counted calls [[#SENT]]{{$}}
#include "../support/ordinary.h"

#include <bailey/data.h>
#include <bailey/monitor.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, FORKS = 20, CHILD_ROUNDS = 100, TICK_MICROSECONDS = 2000 };

static atomic_long sent;
static int rounds = 50000;

// Each thread reads what another stored, so the monitor must see their events in the order of the lock.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct job shared_job;
static BAILEY_CHECKED long turns;

static void work(int number) {
    struct job job;
    init_job(&job, number);
    struct job copy = job;
    REQUIRE(run_job(&copy) == run_job(&job));
    bailey_send(BAILEY_CHANNEL_CALLS, 1);
    sent++;
}

static void take_turn(int number) {
    pthread_mutex_lock(&lock);
    run_job(&shared_job);
    init_job(&shared_job, number);
    turns++;
    pthread_mutex_unlock(&lock);
}

static void on_tick(int number) {
    work(number);
    write(-1, "", 0);
}

static void *worker(void *unused) {
    for (int round = 0; round < rounds; round++) {
        work(round);
        take_turn(round);
    }
    return NULL;
}

static void *blocked_reader(void *descriptor) {
    char byte = 0;
    read(*(int *)descriptor, &byte, 1);
    abort();
}

// The other threads are in the middle of their events, and the child inherits the records as they then were.
static void fork_beside_threads(void) {
    pthread_mutex_lock(&lock);
    pid_t child = fork();
    pthread_mutex_unlock(&lock);
    if (child == 0) {
        for (int round = 0; round < CHILD_ROUNDS; round++) {
            work(round);
            take_turn(round);
        }
        _exit(0);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    sent += CHILD_ROUNDS;
}

static void set_timer(long period) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, period}, {0, period}}, NULL);
}

int main(int argc, char **argv) {
    REQUIRE(bailey_is_monitored());
    // An emulated processor is slow.
    int slowness = argc > 1 ? 20 : 1;
    rounds /= slowness;
    init_job(&shared_job, 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    set_timer((long)TICK_MICROSECONDS * slowness);

    int ends[2];
    pthread_t reader;
    REQUIRE(pipe(ends) == 0 && pthread_create(&reader, NULL, blocked_reader, ends) == 0);
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        REQUIRE(pthread_create(&threads[index], NULL, worker, NULL) == 0);
    for (int count = 0; count < FORKS; count++)
        fork_beside_threads();
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);

    void *result = NULL;
    REQUIRE(pthread_cancel(reader) == 0 && pthread_join(reader, &result) == 0 && result == PTHREAD_CANCELED);
    signal(SIGALRM, SIG_IGN);
    REQUIRE(turns == (long)THREADS * rounds);
    printf("sent %ld\n", sent);
}

// The program drops to an unprivileged user while a thread is running, and carries on.
// RUN: %same-as-plain
#include "Inputs/fresh-work.h"
#include <unistd.h>

static pthread_barrier_t dropped;

// glibc changes each thread's user by interrupting it with a signal.
static void *waiting(void *unused) {
    struct job job;
    init_job(&job, 2);
    pthread_barrier_wait(&dropped);
    printf("%d\n", run_job(&job));
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&dropped, NULL, 2);
    REQUIRE(pthread_create(&thread, NULL, waiting, NULL) == 0);
    // Anyone but root can only repeat their own identity, which takes the same path through glibc.
    const uid_t nobody = 65534;
    REQUIRE(setgid(getuid() == 0 ? nobody : getgid()) == 0);
    REQUIRE(setuid(getuid() == 0 ? nobody : getuid()) == 0);
    REQUIRE(geteuid() != 0);
    pthread_barrier_wait(&dropped);
    pthread_join(thread, NULL);
    do_fresh_work();
    return 0;
}

// Threads that do not come from a call to pthread_create run the program's code: C11's, and a timer's.
// RUN: %same-as-plain
#include "ordinary.h"
#include <semaphore.h>
#include <signal.h>
#include <threads.h>
#include <time.h>

static sem_t fired;

static int use_job(void *shared) {
    struct job local = *(struct job *)shared;
    return printf("%d\n", run_job(&local));
}

static void on_timer(union sigval value) {
    use_job(value.sival_ptr);
    sem_post(&fired);
}

int main(void) {
    struct job job;
    init_job(&job, 1);
    thrd_t thread;
    REQUIRE(thrd_create(&thread, use_job, &job) == thrd_success);
    thrd_join(thread, NULL);

    sem_init(&fired, 0, 0);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer, .sigev_value.sival_ptr = &job};
    timer_t timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL) == 0);
    return sem_wait(&fired);
}

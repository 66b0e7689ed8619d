// Cancellation and pthread_exit unwind through frames with buffers, and run the cleanup handlers there.
// RUN: %same-as-plain
// RUN: %same-as-plain -fexceptions
#include "ordinary.h"
#include <pthread.h>
#include <unistd.h>

static void clean_up(void *job) {
    printf("%d\n", run_job(job));
}

NOINLINE void descend(int depth, void *exit_value) {
    struct job job;
    init_job(&job, depth);
    pthread_cleanup_push(clean_up, &job);
    if (depth > 0)
        descend(depth - 1, exit_value);
    if (exit_value)
        pthread_exit(exit_value);
    pause();
    pthread_cleanup_pop(0);
}

static void *worker(void *exit_value) {
    descend(3, exit_value);
    return NULL;
}

int main(void) {
    pthread_t thread;
    void *result;
    REQUIRE(pthread_create(&thread, NULL, worker, NULL) == 0);
    pthread_cancel(thread);
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    REQUIRE(pthread_create(&thread, NULL, worker, "left early") == 0);
    pthread_join(thread, &result);
    puts(result);
    return 0;
}

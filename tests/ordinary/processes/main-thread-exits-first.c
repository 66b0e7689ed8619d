// The main thread ends by pthread_exit, and a thread started after that still gets a working stack.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>

static pthread_t main_thread;

static void *last(void *unused) {
    struct job job;
    init_job(&job, 1);
    printf("%d\n", run_job(&job));
    return unused;
}

static void *survivor(void *unused) {
    pthread_t thread;
    REQUIRE(pthread_join(main_thread, NULL) == 0);
    REQUIRE(pthread_create(&thread, NULL, last, NULL) == 0);
    pthread_join(thread, NULL);
    return last(unused);
}

int main(void) {
    pthread_t thread;
    main_thread = pthread_self();
    REQUIRE(pthread_create(&thread, NULL, survivor, NULL) == 0);
    pthread_exit(NULL);
}

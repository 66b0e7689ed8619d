// errno survives the first use of callbacks in new memory and on a new thread's stack.
// RUN: %same-as-plain
#include "ordinary.h"
#include <errno.h>
#include <pthread.h>

void *volatile as_data = (void *)abs;

NOINLINE int use_callbacks(struct job *distant) {
    struct job local;
    init_job(&local, 1);
    *distant = local;
    return run_job(distant) + ((operation)as_data)(-1);
}

static void *check(void *unused) {
    struct job *distant = malloc(1 << 26);
    *(volatile int *)&errno = EDOM;
    int result = use_callbacks(distant + (1 << 20));
    free(distant);
    printf("%d %s\n", result, strerror(*(volatile int *)&errno));
    return unused;
}

int main(void) {
    printf("at the start: %d\n", errno);
    check(NULL);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, check, NULL) == 0);
    return pthread_join(thread, NULL);
}

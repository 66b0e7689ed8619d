// Threads call a plain slot without a lock while one changes it, and all set another to the routine that they picked.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>

// Strictly data races, but an aligned store is atomic on x86-64 and shipped libraries rely on that.
operation switched = twice;
operation picked;

NOINLINE void change(int round) {
    switched = round % 2 ? twice : square;
}
NOINLINE void pick(void) {
    picked = square;
}
NOINLINE int call(void) {
    return switched(2) + picked(2);
}

static void *worker(void *is_writer) {
    for (int round = 0; round < 1000000; round++) {
        if (is_writer)
            change(round);
        pick();
        REQUIRE(call() == 8);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        REQUIRE(pthread_create(&threads[i], NULL, worker, i == 0 ? &threads : NULL) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", call());
    return 0;
}

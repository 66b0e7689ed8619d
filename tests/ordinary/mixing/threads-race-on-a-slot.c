// Threads set the same plain slot without a lock while others call it, as code that picks a routine on first use does.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>

// Strictly a data race, but an aligned store is atomic on x86-64 and shipped libraries rely on that.
operation routine = twice;

NOINLINE void choose(int round) {
    routine = round % 2 ? twice : square;
}
NOINLINE int call(void) {
    return routine(2);
}

static void *worker(void *unused) {
    for (int round = 0; round < 1000000; round++) {
        choose(round);
        REQUIRE(call() == 4);
    }
    return unused;
}

int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        REQUIRE(pthread_create(&threads[i], NULL, worker, NULL) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", call());
    return 0;
}

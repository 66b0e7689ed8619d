// Thread-local slots start from their initialisers in every thread, also when a thread reuses an earlier one's memory.
// RUN: %same-as-plain
// RUN: %same-as-plain -femulated-tls
// RUN: %same-as-plain -fPIC
#include "ordinary.h"
#include <pthread.h>

_Thread_local operation hook = twice;
_Thread_local operation unset;
__thread struct job current = {"", square, 7};

NOINLINE void show(void) {
    printf("%d %d %d\n", hook(5), unset ? unset(5) : 0, run_job(&current));
}

static void *worker(void *parents_job) {
    printf("%d\n", run_job(parents_job));
    show();
    hook = unset = negate;
    init_job(&current, 3);
    show();
    return NULL;
}

int main(void) {
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, worker, &current) == 0);
        pthread_join(thread, NULL);
    }
    show();
    return 0;
}

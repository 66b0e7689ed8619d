// Each thread has its own path. Threads return, exit early and are cancelled.
// RUN: %every-build
#include "paths.h"
#include <pthread.h>

enum { THREADS = 6 };

static pthread_key_t key;

OPAQUE static long fibonacci(long number) {
    if (number == 12)
        CHECK_PATH();
    return number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
}

static void clean_up(void *unused) {
    CHECK_PATH();
}

static void *work(void *argument) {
    pthread_setspecific(key, &key);
    long result = fibonacci(18 + (long)argument);
    if ((long)argument % 2)
        pthread_exit((void *)result);
    return (void *)result;
}

static void *wait_forever(void *unused) {
    pthread_cleanup_push(clean_up, NULL);
    for (;;)
        pause();
    pthread_cleanup_pop(0);
}

int main(void) {
    pthread_t threads[THREADS], waiter;
    void *result;
    pthread_key_create(&key, clean_up);
    pthread_create(&waiter, NULL, wait_forever, NULL);
    for (long index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, work, (void *)index);
    for (int index = 0; index < THREADS; index++) {
        pthread_join(threads[index], &result);
        printf("%ld\n", (long)result);
    }
    pthread_cancel(waiter);
    pthread_join(waiter, &result);
    REQUIRE(result == PTHREAD_CANCELED);
    return CHECK_PATH();
}

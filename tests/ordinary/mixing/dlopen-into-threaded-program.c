// A plain program that already has threads loads a hardened library. Old threads, and their children, then call it.
// RUN: %same-as-plain --foreign-main --plugin=MODULE
#include "ordinary.h"
#include <dlfcn.h>
#include <pthread.h>

#ifdef MODULE
static struct job shared = {"", square, 9};
static _Thread_local operation per_thread = twice;

int work(int n) {
    struct job local, *heap = malloc(sizeof *heap);
    init_job(&local, n);
    *heap = local;
    int result = run_job(heap) + run_job(&shared) + per_thread(n);
    per_thread = negate;
    free(heap);
    return result;
}
#else
static pthread_barrier_t loaded;
static operation work;

static void *young(void *number) {
    return (void *)(long)(work((long)number) + work(1));
}

static void *old(void *number) {
    pthread_barrier_wait(&loaded);
    if ((long)number % 2)
        return young(number);
    // This thread never enters the library, so its child inherits nothing from the runtime.
    pthread_t child;
    void *result;
    REQUIRE(pthread_create(&child, NULL, young, number) == 0);
    pthread_join(child, &result);
    return result;
}

int main(void) {
    pthread_t threads[6];
    pthread_barrier_init(&loaded, NULL, 7);
    for (long i = 0; i < 6; i++)
        REQUIRE(pthread_create(&threads[i], NULL, old, (void *)i) == 0);
    void *module = dlopen("./libmodule.so", RTLD_NOW);
    REQUIRE(module);
    work = (operation)dlsym(module, "work");
    pthread_barrier_wait(&loaded);
    for (int i = 0; i < 6; i++) {
        void *result;
        pthread_join(threads[i], &result);
        printf("%ld\n", (long)result);
    }
    printf("%d\n", work(7));
    return 0;
}
#endif

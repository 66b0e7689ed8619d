// A plain program loads and unloads its only hardened library hundreds of times. A thread that used it outlives it.
// RUN: %same-as-plain --foreign-main --plugin=MODULE
#include "memory_use.h"
#include <dlfcn.h>
#include <pthread.h>

#ifdef MODULE
static struct job shared = {"", square, 9};

int work(int n) {
    struct job local = shared;
    init_job(&shared, n);
    return run_job(&local) + run_job(&shared);
}

__attribute__((destructor)) static void unload(void) {
    work(0);
}
#else
static long total;

static void *load_and_unload(void *rounds) {
    for (long i = 0; i < (long)rounds; i++) {
        void *module = dlopen("./libmodule.so", RTLD_NOW);
        REQUIRE(module);
        total += ((operation)dlsym(module, "work"))(i);
        REQUIRE(dlclose(module) == 0);
    }
    return NULL;
}

int main(void) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, load_and_unload, (void *)20) == 0);
    pthread_join(thread, NULL);
    long before = resident_kib();
    load_and_unload((void *)500);
    printf("%ld\n", total);
    REQUIRE(resident_kib() - before < 1024);
    return 0;
}
#endif

// A short-lived thread loads the hardened library. The main thread first enters it later, from a signal handler.
// RUN: %same-as-plain --foreign-main --plugin=MODULE
#include "ordinary.h"
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#ifdef MODULE
static struct job shared = {"", square, 9};

void on_signal(int number) {
    struct job local = shared;
    printf("%d %d\n", number, run_job(&local));
    shared.run = negate;
}
#else
static void *load(void *unused) {
    void *module = dlopen("./libmodule.so", RTLD_NOW);
    REQUIRE(module);
    signal(SIGUSR1, (sighandler_t)dlsym(module, "on_signal"));
    return unused;
}

int main(void) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, load, NULL) == 0);
    pthread_join(thread, NULL);
    raise(SIGUSR1);
    raise(SIGUSR1);
    return 0;
}
#endif

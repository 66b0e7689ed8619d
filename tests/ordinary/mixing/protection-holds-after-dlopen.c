// Mixing does not turn the checks off. In a thread older than the runtime, one dlopened library overflows into a
// callback and a second refuses to call it.
// RUN: rm -rf %t && mkdir %t && cd %t && %plain -O2 -I%support %s -o program
// RUN: %plain -O2 -I%support -shared -fPIC -DLIBRARY %s -o libwriter.so && cp libwriter.so libcaller.so
// RUN: ./program | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O2 -I%support -shared -fPIC -DLIBRARY %s -o libwriter.so && cp libwriter.so libcaller.so
// RUN: not --crash ./program 2>&1 | FileCheck %s --implicit-check-not=diverted
// PLAIN: diverted
// CHECK: bailey: function-pointer:
#include "ordinary.h"
#include <dlfcn.h>
#include <pthread.h>

#ifdef LIBRARY
static int marker(int x) {
    return x + puts("diverted");
}
static volatile size_t name_size = 3 * sizeof(uintptr_t);

void *make(void *unused) {
    struct job *job = malloc(sizeof *job);
    init_job(job, 0);
    uintptr_t name[3] = {0, 0, (uintptr_t)marker};
    memcpy(job->name, name, name_size);
    return job;
}

void *call(void *job) {
    return (void *)(long)run_job(job);
}
#else
static pthread_barrier_t loaded;
static void *(*make)(void *), *(*call)(void *);

static void *old_thread(void *unused) {
    pthread_barrier_wait(&loaded);
    return call(make(unused));
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&loaded, NULL, 2);
    REQUIRE(pthread_create(&thread, NULL, old_thread, NULL) == 0);
    *(void **)&make = dlsym(dlopen("./libwriter.so", RTLD_NOW), "make");
    *(void **)&call = dlsym(dlopen("./libcaller.so", RTLD_NOW), "call");
    REQUIRE(make && call);
    pthread_barrier_wait(&loaded);
    return pthread_join(thread, NULL);
}
#endif

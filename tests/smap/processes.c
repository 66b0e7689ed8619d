// Threads, fork, exec, descriptors, libraries and the vDSO work in the virtual machine as they do outside it.
// RUN: %bailey-cc -O1 %s -o %t && %t
// RUN: %in-guest env BAILEY_OPTIONS=records=smap %t
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap-ring0 %t
// RUN: %bailey-cc -O1 -static -DSTATIC %s -o %t.static && %in-guest env BAILEY_OPTIONS=records=smap-ring0 %t.static
#include "Inputs/checks.h"

#include <dlfcn.h>
#include <sched.h>
#include <spawn.h>
#include <time.h>

enum { EXEC_STATUS = 17 };

static _Thread_local uintptr_t own;

static void *use_own_storage(void *number) {
    expect_ring_of_options();
    own += (uintptr_t)number;
    sched_yield();
    return (void *)own;
}

static void *fork_here(void *unused) {
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        _exit(pthread_create(&thread, NULL, use_own_storage, NULL) || pthread_join(thread, NULL));
    }
    EXPECT(status_of(child) == 0);
    return NULL;
}

static pthread_mutex_t robust;

static void *end_with_lock(void *unused) {
    pthread_mutex_lock(&robust);
    return NULL;
}

static void in_thread(void *(*run)(void *)) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

// Later rounds get the processors of earlier ones.
static void threads(void) {
    for (int round = 0; round < 3; round++) {
        pthread_t started[4];
        for (uintptr_t index = 0; index < COUNT(started); index++)
            EXPECT(pthread_create(&started[index], NULL, use_own_storage, (void *)index) == 0);
        for (uintptr_t index = 0; index < COUNT(started); index++) {
            void *result = NULL;
            EXPECT(pthread_join(started[index], &result) == 0 && result == (void *)index);
        }
    }
    in_thread(fork_here);

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    in_thread(end_with_lock);
    EXPECT(pthread_mutex_lock(&robust) == EOWNERDEAD);
}

static void processes(char *program) {
    static volatile int copied = 1;
    volatile int *shared = mmap(NULL, PAGE, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0) {
        copied = *shared = 2;
        execl(program, program, "again", NULL);
        _exit(1);
    }
    EXPECT(WEXITSTATUS(status_of(child)) == EXEC_STATUS && copied == 1 && *shared == 2);
    child = fork();
    if (child == 0)
        RAW(SYS_exit, 3);
    EXPECT(WEXITSTATUS(status_of(child)) == 3);
    EXPECT(posix_spawn(&child, "/missing", NULL, NULL, (char *[]){"missing", NULL}, environ) == ENOENT);
    EXPECT(WEXITSTATUS(system("exit 5")) == 5);
}

// The machine's own descriptors neither take the lowest numbers nor go with the rest.
static void descriptors(void) {
    closefrom(3);
    for (int descriptor = 500; descriptor < 530; descriptor++)
        close(descriptor);
    EXPECT(dup(0) == 3);
    in_thread(fork_here);
}

static long nanoseconds(struct timespec time) {
    return (time.tv_sec * 1000000000L) + time.tv_nsec;
}

static void clocks(void) {
    struct timespec before, between, after;
    RAW(SYS_clock_gettime, CLOCK_MONOTONIC, &before);
    clock_gettime(CLOCK_MONOTONIC, &between);
    RAW(SYS_clock_gettime, CLOCK_MONOTONIC, &after);
    EXPECT(nanoseconds(before) <= nanoseconds(between) && nanoseconds(between) <= nanoseconds(after));
    EXPECT(sched_getcpu() >= 0 && sched_getcpu() < sysconf(_SC_NPROCESSORS_CONF));
}

static void libraries(void) {
#ifndef STATIC
    void *library = dlopen("libm.so.6", RTLD_NOW);
    double (*root)(double) = (double (*)(double))dlsym(library, "sqrt");
    EXPECT(root(49) == 7 && dlclose(library) == 0);
#endif
}

int main(int argc, char **argv) {
    expect_ring_of_options();
    if (argc > 1)
        return EXEC_STATUS;
    threads();
    processes(argv[0]);
    descriptors();
    clocks();
    libraries();
}

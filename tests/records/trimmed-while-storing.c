// Another thread trims, and marks the same place again, between any two instructions of a store. The trap flag and a
// short sleep stand in for being preempted.
// RUN: %bailey-cc -O2 -I%support %s -o %t -pthread && timeout 120 taskset -c 0 %t | FileCheck %s
// CHECK: called 150 times
#include "ordinary.h"
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { TRAP_FLAG = 0x100, ROUNDS = 150, PAGES_OF_NOTHING = 40000 };

NOINLINE void store(struct job *job) {
    job->run = square;
}

NOINLINE int call(const struct job *job) {
    return job->run(1);
}

static void pause_briefly(int number) {
    nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

static void *store_and_trim(void *first) {
    for (struct job *job = first;; job = malloc(sizeof *job)) {
        store(job);
        REQUIRE(call(job) == 1);
        free(job);
        for (volatile int spins = 0; spins < 3000; spins++)
            continue;
        malloc_trim(0);
    }
}

int main(void) {
    static void *volatile spacer;
    mallopt(M_ARENA_MAX, 1);
    signal(SIGTRAP, pause_briefly);
    spacer = malloc(PAGES_OF_NOTHING);
    // Each thread gets its own cell back every time, and the two are neighbours.
    struct job *other = malloc(sizeof *other);
    free(spacer = malloc(sizeof *other));
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, store_and_trim, other) == 0);
    int calls = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct job *job = spacer = malloc(sizeof *job);
        __asm__ volatile("pushf; orl %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "memory");
        store(job);
        __asm__ volatile("pushf; andl %0, (%%rsp); popf" : : "i"(~TRAP_FLAG) : "memory");
        calls += call(job);
        free(job);
    }
    printf("called %d times\n", calls);
    return 0;
}

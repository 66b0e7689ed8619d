// Once a JIT's pointers have filled the table of values, threads and signal handlers still store and call callbacks,
// packed ones too, and an overflow is still caught.
// RUN: %plain -O2 -I%support %s -o %t.plain -pthread && %t.plain | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: %bailey-cc -O2 -I%support %s -o %t -pthread && %aborts %t 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// CHECK: all called
// PLAIN: diverted
// STOPPED-NEXT: bailey: function-pointer: overwritten before a call
// STOPPED: expected square
// STOPPED-NOT: {{^}}diverted
#include "ordinary.h"
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

struct __attribute__((packed)) packed_job {
    char kind;
    operation run;
};

struct packed_job scratch[8];
operation generated;

static int diverted(int x) {
    puts("diverted");
    return x;
}

NOINLINE void store(struct packed_job *job, operation run) {
    job->run = run;
}

NOINLINE int call_shifted(struct packed_job *jobs, int n) {
    store(&jobs[0], nth_operation(n));
    memmove(jobs + 1, jobs, 7 * sizeof *jobs);
    return jobs[1].run(3) == nth_operation(n)(3);
}

static void on_alarm(int number) {
    struct packed_job jobs[8] = {0};
    REQUIRE(call_shifted(jobs, number));
}

static void *work(void *unused) {
    struct packed_job jobs[8] = {0};
    for (int n = 0; n < 50000; n++) {
        struct job job;
        init_job(&job, n);
        REQUIRE(run_job(&job) == nth_operation(n)(job.input) && call_shifted(jobs, n));
    }
    return unused;
}

NOINLINE void overflow(char *buffer, size_t size, uintptr_t value) {
    for (size_t index = 0; index < size; index++)
        ((volatile char *)buffer)[index] = (char)(index < 16 ? 'a' : value >> (8 * (index - 16)));
}

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    for (uintptr_t n = 0; n < 400000; n++) {
        generated = (operation)(0x123400000000 + (16 * n));
        store(&scratch[n % 8], generated);
        __asm__ volatile("" : : : "memory");
    }
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    pthread_t threads[4];
    for (size_t index = 0; index < COUNT(threads); index++)
        REQUIRE(pthread_create(&threads[index], NULL, work, NULL) == 0);
    for (size_t index = 0; index < COUNT(threads); index++)
        pthread_join(threads[index], NULL);
    signal(SIGALRM, SIG_IGN);
    puts("all called");

    struct job *job = malloc(sizeof *job);
    init_job(job, 1);
    overflow(job->name, 24, (uintptr_t)diverted);
    run_job(job);
    free(job);
    return 0;
}

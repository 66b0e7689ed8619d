// A limit on address space that leaves the program a little room alone is enough under the gate, whoever sets it.
// Where things lie decides how many tables the program needs, so it is the same each time.
// RUN: %bailey-cc -O1 -I%support %s -o %t && fixed="setarch -R %t"
// RUN: limit=$(($($fixed) + 3072)) && (ulimit -v $limit && $fixed && %run $fixed) && %run $fixed $limit
// The monitor is not bound by a soft limit, though it maps the log of every process.
// RUN: ulimit -S -v $limit && %run sh -c 'cat /proc/$(grep TracerPid /proc/$$/status | cut -f2)/limits' > %t.limits
// RUN: ulimit -S -v hard && FileCheck %s < %t.limits
// CHECK: Max address space [[HARD:[a-z0-9]+]] [[HARD]]
#include "memory_use.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *unused) {
    struct job job;
    init_job(&job, 0);
    REQUIRE(run_job(&job) == 6);
    return unused;
}

int main(int argc, char **argv) {
    if (argc > 1) {
        rlim_t limit = strtoul(argv[1], NULL, 10) << 10;
        REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    }
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    if (fork() == 0)
        _exit(work(NULL) != NULL);
    int status = -1;
    REQUIRE(wait(&status) > 0 && status == 0);
    printf("%ld\n", status_number("VmPeak:"));
}

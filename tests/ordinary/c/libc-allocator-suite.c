// malloc, realloc, memcpy and free are reached only through pointers, as in expat, and they move callbacks.
// RUN: %same-as-plain
#include "ordinary.h"

struct memory_suite {
    void *(*allocate)(size_t);
    void *(*resize)(void *, size_t);
    void *(*copy)(void *, const void *, size_t);
    void (*release)(void *);
} suite = {malloc, realloc, memcpy, free};

int main(void) {
    struct job *jobs = suite.allocate(sizeof *jobs);
    init_job(&jobs[0], 1);
    jobs = suite.resize(jobs, 100000 * sizeof *jobs);
    printf("%d\n", run_job(&jobs[0]));

    init_job(&jobs[99999], 2);
    suite.copy(&jobs[99999], &jobs[0], sizeof *jobs);
    printf("%d\n", run_job(&jobs[99999]));
    suite.release(jobs);
    printf("same free: %d\n", suite.release == free);
    return 0;
}

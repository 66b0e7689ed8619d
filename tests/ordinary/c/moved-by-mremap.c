// A mapping full of callbacks is moved by mremap, wherever the kernel likes and then over other live callbacks.
// RUN: %same-as-plain
#include "ordinary.h"
#include <sys/mman.h>

enum { JOBS = 1024, SIZE = JOBS * sizeof(struct job) };

NOINLINE struct job *map_jobs(int first) {
    struct job *jobs = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(jobs != MAP_FAILED);
    for (int i = 0; i < JOBS; i++)
        init_job(&jobs[i], first + i);
    return jobs;
}

NOINLINE void show(const struct job *jobs) {
    REQUIRE(jobs != MAP_FAILED);
    unsigned sum = 0;
    for (int i = 0; i < JOBS; i++)
        sum = sum * 31 + run_job(&jobs[i]);
    printf("%u\n", sum);
}

int main(void) {
    struct job *jobs = mremap(map_jobs(0), SIZE, 1024 * SIZE, MREMAP_MAYMOVE);
    show(jobs);
    jobs = mremap(jobs, 1024 * SIZE, SIZE, 0);
    show(jobs);
    jobs = mremap(jobs, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, map_jobs(1));
    show(jobs);
    return munmap(jobs, SIZE);
}

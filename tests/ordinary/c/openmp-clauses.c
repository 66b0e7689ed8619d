// OpenMP copies function pointers in and out of its regions, and assigns them atomically.
// RUN: %same-as-plain -fopenmp -L/usr/lib/llvm-19/lib -Wno-unused-command-line-argument
#include "ordinary.h"

operation last_global = twice, atomic_global = twice, per_thread = twice;
#pragma omp threadprivate(per_thread)

NOINLINE int call(const operation *slot) {
    return (*slot)(7);
}

int main(void) {
    operation last = twice, read = twice;
    struct job *job = malloc(sizeof *job);
    init_job(job, 0);
#pragma omp parallel for lastprivate(last, last_global) num_threads(2)
    for (int i = 0; i < 5; i++)
        last = last_global = nth_operation(i);
    printf("%d %d %d\n", last(5), call(&last), call(&last_global));

    int sum = 0;
    per_thread = negate;
#pragma omp parallel copyin(per_thread) reduction(+ : sum) num_threads(2)
    {
        sum += per_thread(3);
#pragma omp atomic write
        atomic_global = square;
#pragma omp atomic write
        job->run = negate;
    }
#pragma omp atomic read
    read = atomic_global;
    printf("%d %d %d %d\n", sum, call(&atomic_global), run_job(job), read(2));
    free(job);
    return 0;
}

// qsort and qsort_r move structs with callbacks, small and large, while the comparison calls those callbacks.
// RUN: %same-as-plain
#include "ordinary.h"

// glibc sorts elements of more than 32 bytes indirectly, and 8-byte ones as words.
struct large {
    struct job job;
    char notes[100];
};

static int by_result(const void *a, const void *b) {
    return run_job(a) - run_job(b);
}
static int by_result_at(const void *a, const void *b, void *input) {
    return (*(const operation *)a)(*(int *)input) - (*(const operation *)b)(*(int *)input);
}

int main(void) {
    enum { N = 200 };
    struct job jobs[N];
    struct large *large = calloc(N, sizeof *large);
    operation bare[N];
    for (int i = 0; i < N; i++) {
        init_job(&jobs[i], i * 7);
        init_job(&large[i].job, i * 11);
        bare[i] = nth_operation(i);
    }
    int input = 5;
    qsort(jobs, N, sizeof *jobs, by_result);
    qsort(large, N, sizeof *large, by_result);
    qsort_r(bare, N, sizeof *bare, by_result_at, &input);
    for (int i = 0; i < N; i++)
        printf("%d %d %d\n", run_job(&jobs[i]), run_job(&large[i].job), bare[i](input));
    free(large);
    return 0;
}

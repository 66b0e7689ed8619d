// A generic sort swaps structs with callbacks a long at a time, as BSD's qsort and redis's pqsort do.
// RUN: %same-as-plain -fno-strict-aliasing
#include "ordinary.h"

static void swap_words(char *a, char *b, size_t size) {
    size_t i = size / sizeof(long);
    long *left = (long *)a, *right = (long *)b;
    do {
        long word = *left;
        *left++ = *right;
        *right++ = word;
    } while (--i > 0);
}

NOINLINE void sort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    for (char *next = (char *)base + size; next < (char *)base + count * size; next += size)
        for (char *item = next; item > (char *)base && compare(item - size, item) > 0; item -= size)
            swap_words(item, item - size, size);
}

static int by_result(const void *a, const void *b) {
    return run_job(a) - run_job(b);
}

int main(void) {
    struct job jobs[8];
    for (int i = 0; i < 8; i++)
        init_job(&jobs[i], i);
    sort(jobs, 8, sizeof *jobs, by_result);
    for (int i = 0; i < 8; i++)
        printf("%d\n", run_job(&jobs[i]));
    return 0;
}

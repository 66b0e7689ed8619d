// A program may have its own memmove and qsort, hardened or not. They are called, and the callbacks' records follow.
// RUN: %same-as-plain -fno-builtin --object=MOVERS --foreign-object=USER
// RUN: %same-as-plain -fno-builtin --object=MOVERS --foreign-object=USER -static
// RUN: %same-as-plain -fno-builtin --foreign-object=MOVERS --foreign-object=USER -static
// RUN: %same-as-plain -fno-builtin --library=MOVERS --foreign-object=USER
// RUN: %same-as-plain -fno-builtin --foreign-library=MOVERS --foreign-object=USER
#include "ordinary.h"

extern int moves, sorts;
void shift_up(void *jobs, size_t size);

#if defined(MOVERS)
int moves, sorts;

void *memmove(void *to, const void *from, size_t size) {
    char *out = to;
    const char *in = from;
    moves++;
    if (out < in)
        for (size_t index = 0; index < size; index++)
            out[index] = in[index];
    else
        for (size_t index = size; index-- > 0;)
            out[index] = in[index];
    return to;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void qsort(void *elements, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    char *first = elements;
    char spare[64];
    sorts++;
    for (char *next = first + size; next < first + (count * size); next += size) {
        for (char *at = next; at > first && compare(at - size, at) > 0; at -= size) {
            memcpy(spare, at, size);
            memcpy(at, at - size, size);
            memcpy(at - size, spare, size);
        }
    }
}
#elif defined(USER)
void shift_up(void *jobs, size_t size) {
    memmove((char *)jobs + sizeof(struct job), jobs, size);
}
#else
static int by_input(const void *a, const void *b) {
    return ((const struct job *)b)->input - ((const struct job *)a)->input;
}

int main(void) {
    enum { JOB_COUNT = 50 };
    struct job *jobs = calloc(JOB_COUNT + 1, sizeof *jobs);
    for (int index = 0; index < JOB_COUNT; index++)
        init_job(&jobs[index], index);
    int moves_before = moves;
    shift_up(jobs, JOB_COUNT * sizeof *jobs);
    qsort(jobs, JOB_COUNT + 1, sizeof *jobs, by_input);
    printf("%d %d\n", moves > moves_before, sorts);
    for (int index = 0; index <= JOB_COUNT; index++)
        printf("%d\n", run_job(&jobs[index]));
}
#endif

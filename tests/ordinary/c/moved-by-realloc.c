// An array of structs with callbacks grows past the mmap threshold, survives a failed realloc, and shrinks.
// RUN: %same-as-plain
#include "ordinary.h"

size_t too_much = SIZE_MAX / 2;
void *neighbours[32];

NOINLINE unsigned digest(const struct job *jobs, size_t count) {
    unsigned sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = sum * 31 + run_job(&jobs[i]);
    return sum;
}

int main(void) {
    struct job *jobs = NULL;
    size_t count = 0;
    for (int power = 0; power < 17; power++) {
        size_t capacity = (size_t)1 << power;
        jobs = power % 2 ? realloc(jobs, capacity * sizeof *jobs) : reallocarray(jobs, capacity, sizeof *jobs);
        // A neighbour keeps the block from growing in place.
        neighbours[power] = malloc(capacity);
        for (; count < capacity; count++)
            init_job(&jobs[count], count);
        printf("%u\n", digest(jobs, count));
    }
    neighbours[31] = realloc(jobs, too_much);
    REQUIRE(!neighbours[31]);
    printf("%u\n", digest(jobs, count));
    jobs = realloc(jobs, 5 * sizeof *jobs);
    printf("%u\n", digest(jobs, 5));
    free(jobs);
    return 0;
}

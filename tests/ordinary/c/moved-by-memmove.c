// An array of structs with callbacks slides up and down over itself by memmove and bcopy.
// RUN: %same-as-plain
#include "ordinary.h"
#include <strings.h>

struct job jobs[600];
size_t count;

NOINLINE void insert(size_t index, int n) {
    memmove(&jobs[index + 1], &jobs[index], (count++ - index) * sizeof *jobs);
    init_job(&jobs[index], n);
}

NOINLINE void erase(size_t index) {
    bcopy(&jobs[index + 1], &jobs[index], (--count - index) * sizeof *jobs);
}

NOINLINE unsigned digest(void) {
    unsigned sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = sum * 31 + run_job(&jobs[i]);
    return sum;
}

int main(void) {
    for (int i = 0; i < 600; i++)
        insert(count / 3, i);
    printf("%u\n", digest());
    while (count > 10)
        erase(count / 4);
    printf("%u\n", digest());
    return 0;
}

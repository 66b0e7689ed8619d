// A target_clones function is resolved before the runtime starts, and is then used as a callback.
// RUN: %same-as-plain
#include "ordinary.h"

__attribute__((target_clones("avx2", "sse4.2", "default"))) int sum_of_squares(int count) {
    int values[64], total = 0;
    for (int i = 0; i < count; i++)
        values[i] = i * i;
    for (int i = 0; i < count; i++)
        total += values[i];
    return total;
}

struct job job = {"", sum_of_squares, 10};
void *volatile as_data = (void *)sum_of_squares;

int main(void) {
    printf("%d %d %d\n", sum_of_squares(64), run_job(&job), ((operation)as_data)(20));
    return 0;
}

// An exception thrown in a callback passes through qsort and through a C function, hardened or plain.
// RUN: %same-as-plain --object=%S/Inputs/each.c -fexceptions
// RUN: %same-as-plain --foreign-library=%S/Inputs/each.c
#include "ordinary.h"

extern "C" int sum_each(int count, operation callback);

struct Stop {
    operation explain;
};

static int comparisons;

static int compare(const void *a, const void *b) {
    if (++comparisons % 7 == 0)
        throw Stop{negate};
    return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

int main() {
    job survivor;
    init_job(&survivor, 1);
    long total = 0;
    for (int i = 0; i < 2000; i++) {
        try {
            int numbers[] = {5, 3, 8, 1, 9, 2, 7, 4};
            if (i % 2)
                qsort(numbers, COUNT(numbers), sizeof(int), compare);
            total += sum_each(i % 8, [](int x) { return x < 4 ? x : throw Stop{square}; });
        } catch (Stop stop) {
            total += stop.explain(3) + run_job(&survivor);
        }
    }
    printf("%ld\n", total);
}

// Variable-length arrays of callbacks are given back at the end of each scope, also by continue and goto.
// RUN: %same-as-plain
#include "ordinary.h"

NOINLINE int run_grid(int rows, int columns, operation grid[rows][columns]) {
    return grid[rows - 1][columns - 1](rows) + grid[0][0](columns);
}

int main(void) {
    long total = 0;
    // Without release, these would need about 400 MB.
    for (int i = 0; i < 20000; i++) {
        int count = 600 + i % 7;
        struct job jobs[count];
        init_job(&jobs[0], i);
        jobs[count - 1] = jobs[0];
        if (i % 3 == 0)
            continue;
        {
            int rows = 1 + i % 4, columns = 1 + i % 5;
            operation grid[rows][columns];
            grid[0][0] = twice;
            grid[rows - 1][columns - 1] = square;
            if (i % 3 == 1)
                goto done;
            total += run_grid(rows, columns, grid);
        }
    done:
        total += run_job(&jobs[count - 1]);
    }
    printf("%ld\n", total);
    return 0;
}

#include "ordinary.h"

/* The buffer is large enough that a frame which an exception failed to give back would soon be missed. */
int sum_each(int count, operation callback) {
    struct job jobs[1000];
    int total = 0;
    for (int i = 0; i < count; i++) {
        jobs[i] = (struct job){"", callback, i};
        total += run_job(&jobs[i]);
    }
    return total;
}

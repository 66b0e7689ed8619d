// For programs that time short operations themselves: see bench/self_timed.py.
#pragma once

#include <stdio.h>
#include <time.h>

static inline double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double time_one(void (*operation)(void)) {
    const double shortest_ns = 2e6;
    operation(); // Warms the caches, and copies the pages that a fork has left shared.
    double start = now_ns(), elapsed = 0;
    long done = 0;
    for (long batch = 1; elapsed < shortest_ns; done += batch, batch *= 2, elapsed = now_ns() - start)
        for (long index = 0; index < batch; index++)
            operation();
    return elapsed / (double)done;
}

// The two take turns at going first.
static inline void print_pair(const char *name, void (*operation)(void), void (*baseline)(void), long round) {
    double baseline_ns = round % 2 ? time_one(baseline) : 0;
    double ns = time_one(operation);
    printf("%s\t%.2f\t%.2f\n", name, ns, round % 2 ? baseline_ns : time_one(baseline));
}

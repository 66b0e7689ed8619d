// Callbacks are stored and called from .preinit_array, the earliest constructor, and the last destructor.
// RUN: %same-as-plain
#include "ordinary.h"

struct job job = {"", twice, 4};
int results[2];

static void before_libraries(void) {
    struct job local = job;
    results[0] = run_job(&local);
    job.run = square;
}

__attribute__((used, section(".preinit_array"))) static void (*entry)(void) = before_libraries;

__attribute__((constructor(101))) static void first(void) {
    results[1] = run_job(&job);
    job.run = negate;
}

__attribute__((destructor(101))) static void last(void) {
    printf("%d\n", run_job(&job));
}

int main(void) {
    printf("%d %d %d\n", results[0], results[1], run_job(&job));
    return 0;
}

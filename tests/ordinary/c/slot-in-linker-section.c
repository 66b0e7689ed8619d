// Entries that the linker gathers into a section are walked from __start to __stop and called.
// RUN: %same-as-plain --object=OTHER
#include "ordinary.h"

#define REGISTER(function, value)                                                                                      \
    __attribute__((used, section("jobs"))) static struct job job_##function = {.run = function, .input = value}

#ifdef OTHER
REGISTER(negate, 4);
#else
REGISTER(twice, 10);
REGISTER(square, 10);

extern struct job __start_jobs[], __stop_jobs[];

static void early(void) {
    puts("from .init_array");
}
__attribute__((used, section(".init_array"))) static void (*early_entry)(void) = early;

int main(void) {
    int total = 0;
    for (struct job *job = __start_jobs; job < __stop_jobs; job++)
        total += run_job(job);
    printf("%d from %td jobs\n", total, __stop_jobs - __start_jobs);
    return 0;
}
#endif

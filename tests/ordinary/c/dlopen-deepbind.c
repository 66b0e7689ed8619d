// A module opened with RTLD_DEEPBIND prefers its own symbols, and reallocates and sorts the program's callbacks.
// RUN: %same-as-plain --plugin=MODULE -rdynamic
// RUN: %same-as-plain --foreign-plugin=MODULE -rdynamic
#include "ordinary.h"
#include <dlfcn.h>

#ifdef MODULE
int flavour(int x) {
    return x + 200;
}

static int by_input(const void *a, const void *b) {
    return ((const struct job *)b)->input - ((const struct job *)a)->input;
}

struct job *extend(struct job *jobs, int count) {
    jobs = realloc(jobs, 10000 * sizeof *jobs);
    jobs[count] = (struct job){"", flavour, 1};
    qsort(jobs, count + 1, sizeof *jobs, by_input);
    return jobs;
}
#else
int flavour(int x) {
    return x + 100;
}

int main(void) {
    void *module = dlopen("./libmodule.so", RTLD_NOW | RTLD_DEEPBIND);
    REQUIRE(module);
    struct job *(*extend)(struct job *, int) = dlsym(module, "extend");
    struct job *jobs = malloc(2 * sizeof *jobs);
    jobs[0] = (struct job){"", flavour, 2};
    init_job(&jobs[1], 1);
    jobs = extend(jobs, 2);
    for (int i = 0; i < 3; i++)
        printf("%d\n", run_job(&jobs[i]));
    free(jobs);
    return dlclose(module);
}
#endif

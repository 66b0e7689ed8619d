// A pointer to realloc, memcpy, qsort or longjmp is the address that any other code gets, and calls through it still
// move callbacks.
// Guard checks a call through such a pointer by having it lead to a function of its own.
// UNSUPPORTED: guard
// RUN: %same-as-plain --foreign-library=FOREIGN
// RUN: %same-as-plain --foreign-object=FOREIGN -static
#include "ordinary.h"
#include <setjmp.h>

struct services {
    void *(*grow)(void *, size_t);
    void *(*move)(void *, const void *, size_t);
    void (*sort)(void *, size_t, size_t, int (*)(const void *, const void *));
    void (*jump)(jmp_buf, int);
};

int are_libcs(const struct services *services);

#ifdef FOREIGN
int are_libcs(const struct services *services) {
    return services->grow == realloc && services->move == memmove && services->sort == qsort &&
           services->jump == longjmp;
}
#else
struct services services = {realloc, memmove, qsort, longjmp};

static int descending(const void *a, const void *b) {
    return ((const struct job *)b)->input - ((const struct job *)a)->input;
}

int main(void) {
    REQUIRE(are_libcs(&services));
    struct job *jobs = malloc(4 * sizeof *jobs);
    for (int i = 0; i < 4; i++)
        init_job(&jobs[i], i);
    jobs = services.grow(jobs, 100000 * sizeof *jobs);
    services.move(jobs + 1, jobs, 4 * sizeof *jobs);
    services.sort(jobs, 5, sizeof *jobs, descending);
    static jmp_buf resume;
    if (!setjmp(resume))
        services.jump(resume, 1);
    for (int i = 0; i < 5; i++)
        printf("%d\n", run_job(&jobs[i]));
    return 0;
}
#endif

// A plain library copies, reallocates and sorts structs whose callbacks a hardened program set and will call.
// RUN: %same-as-plain --foreign-library=LIBRARY
#include "ordinary.h"

// Like a container library, it knows nothing of the type that it moves.
void library_copy(void *to, const void *from, size_t size);
void *library_grow(void *items, size_t size);
void library_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#ifdef LIBRARY
void library_copy(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}
void *library_grow(void *items, size_t size) {
    return realloc(items, size);
}
void library_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    qsort(items, count, size, compare);
}
#else
enum { JOBS = 6 };

static int by_result(const void *a, const void *b) {
    return run_job(a) - run_job(b);
}

static void show(const char *stage, const struct job *jobs) {
    printf("%s:", stage);
    for (int i = 0; i < JOBS; i++)
        printf(" %d", run_job(&jobs[i]));
    printf("\n");
}

static struct job *make_jobs(int first) {
    struct job *jobs = malloc(JOBS * sizeof *jobs);
    REQUIRE(jobs);
    for (int i = 0; i < JOBS; i++)
        init_job(&jobs[i], first + i);
    return jobs;
}

// Each move starts from new structs, so that none is excused by the one before.
int main(void) {
    struct job *source = make_jobs(0), *overwritten = make_jobs(1), fresh[JOBS];
    library_copy(fresh, source, sizeof fresh);
    show("copied", fresh);
    library_copy(overwritten, source, sizeof fresh);
    show("copied over others", overwritten);

    struct job *grown = make_jobs(2);
    uintptr_t old_address = (uintptr_t)grown;
    grown = library_grow(grown, 100000 * sizeof *grown);
    REQUIRE(grown && (uintptr_t)grown != old_address);
    show("reallocated", grown);

    struct job *sorted = make_jobs(3);
    library_sort(sorted, JOBS, sizeof *sorted, by_result);
    show("sorted", sorted);

    free(source);
    free(overwritten);
    free(grown);
    free(sorted);
    return 0;
}
#endif

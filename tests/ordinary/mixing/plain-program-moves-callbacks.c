// A plain program copies, reallocates and sorts structs whose callbacks a hardened library set and will call.
// RUN: %same-as-plain --foreign-main --library=LIBRARY
#include "ordinary.h"

void library_init(struct job *job, int n);
int library_run(const struct job *job);

#ifdef LIBRARY
void library_init(struct job *job, int n) {
    *job = (struct job){"", nth_operation(n), n + 3};
}
int library_run(const struct job *job) {
    return job->run(job->input);
}
#else
static int by_result(const void *a, const void *b) {
    return library_run(a) - library_run(b);
}

int main(void) {
    struct job *jobs = malloc(6 * sizeof *jobs);
    for (int i = 0; i < 6; i++)
        library_init(&jobs[i], i);
    jobs = realloc(jobs, 100000 * sizeof *jobs);
    qsort(jobs, 6, sizeof *jobs, by_result);
    for (int i = 0; i < 6; i++) {
        struct job copy = jobs[i];
        printf("%d %d\n", library_run(&jobs[i]), library_run(&copy));
    }
    free(jobs);
    return 0;
}
#endif

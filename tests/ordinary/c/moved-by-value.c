// Structs with callbacks are passed and returned by value, in registers and in memory, to and from another file.
// RUN: %same-as-plain --object=CALLEE
// RUN: %same-as-plain --foreign-library=CALLEE
// RUN: %same-as-plain --library=CALLEE --foreign-main
#include "ordinary.h"

struct single {
    operation run;
};
struct pair {
    operation first, second;
};
struct mixed {
    double scale;
    operation run;
};

struct single next_single(struct single);
struct pair swap_pair(struct pair);
struct mixed rescale(struct mixed);
struct job next_job(struct job);
int after_registers(long, long, long, long, long, struct pair);

#ifdef CALLEE
struct single next_single(struct single single) {
    return (struct single){nth_operation(single.run(2))};
}
struct pair swap_pair(struct pair pair) {
    return (struct pair){pair.second, pair.first};
}
struct mixed rescale(struct mixed mixed) {
    mixed.scale *= mixed.run(3);
    return mixed;
}
struct job next_job(struct job job) {
    job.input = job.run(job.input);
    job.run = negate;
    return job;
}
int after_registers(long a, long b, long c, long d, long e, struct pair pair) {
    return pair.first(pair.second(a + b + c + d + e));
}
#else
int main(void) {
    printf("%d\n", next_single((struct single){twice}).run(7));
    struct pair pair = swap_pair((struct pair){twice, square});
    printf("%d %d\n", pair.first(5), after_registers(1, 2, 3, 4, 5, pair));
    struct mixed mixed = rescale(rescale((struct mixed){0.5, square}));
    printf("%.1f %d\n", mixed.scale, mixed.run(4));
    struct job job;
    init_job(&job, 1);
    job = next_job(next_job(job));
    printf("%d %d\n", job.run(job.input), next_job(job).run(1));
    return 0;
}
#endif

// Structs with callbacks move by assignment: plain, chained, conditional, onto themselves, and nested in arrays.
// RUN: %same-as-plain
#include "ordinary.h"

struct batch {
    int id;
    struct job jobs[3];
};

struct batch global;

NOINLINE void assign(struct job *to, const struct job *from) {
    *to = *from;
}
NOINLINE void choose(struct job *to, const struct batch *batch, int first) {
    *to = first ? batch->jobs[0] : batch->jobs[1];
}

int main(void) {
    struct batch local = {1}, *heap = malloc(sizeof *heap);
    for (int i = 0; i < 3; i++)
        init_job(&local.jobs[i], i);
    global = *heap = local;
    free(heap);

    struct job spare = global.jobs[0];
    global.jobs[0] = global.jobs[2];
    global.jobs[2] = spare;
    assign(&global.jobs[1], &global.jobs[1]);
    for (int i = 0; i < 3; i++) {
        choose(&spare, &global, i % 2);
        printf("%d %d\n", run_job(&global.jobs[i]), run_job(&spare));
    }
    spare = ({
        struct job made;
        init_job(&made, 7);
        made;
    });
    printf("%d\n", run_job(&spare));
    return 0;
}

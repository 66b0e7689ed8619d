// A function pointer is kept in a uintptr_t, plain or scrambled, and then goes back into a typed slot.
// RUN: %same-as-plain
#include "ordinary.h"

uintptr_t stored[] = {(uintptr_t)twice, 0};
uintptr_t key = 0x5a5a5a5a5a5a5a5a;

NOINLINE void store_scrambled(uintptr_t *place, operation function) {
    *place = (uintptr_t)function ^ key;
}
NOINLINE int call_integer(const uintptr_t *place) {
    return ((operation)*place)(8);
}
NOINLINE void restore(struct job *job, const uintptr_t *place) {
    job->run = (operation)(*place ^ key);
}

int main(void) {
    printf("%d\n", call_integer(&stored[0]));
    store_scrambled(&stored[1], square);
    struct job job;
    init_job(&job, 0);
    restore(&job, &stored[1]);
    printf("%d\n", run_job(&job));
    return 0;
}

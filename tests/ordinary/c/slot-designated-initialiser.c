// Slots are set by designated initialisers: nested, ranged, overridden, flexible, and with run-time values.
// RUN: %same-as-plain -Wno-initializer-overrides
#include "ordinary.h"

struct driver {
    operation table[40];
    struct job job;
};

struct driver global = {.table = {[0 ... 39] = twice, [3] = square}, .job.run = negate, .job.input = 2};
const struct driver constant = {.job = {.input = 3, .run = square}, .table[3] = negate, .table[39] = twice};
struct {
    int count;
    operation steps[];
} flexible = {2, {[1] = square, [0] = negate}};

NOINLINE void show(const struct driver *driver) {
    printf("%d %d %d\n", driver->table[3](5), driver->table[39](5), run_job(&driver->job));
}

NOINLINE void show_locals(operation chosen) {
    static struct driver kept = {.table = {[3] = negate, [39] = square}, .job = {.run = twice, .input = 4}};
    struct driver all_constant = {.table = {[0 ... 39] = square}, .job = {.run = twice, .input = 5}};
    struct driver computed = {.table = {[3] = chosen, [39] = twice}, .job = global.job};
    struct driver updated = {.table = {[0 ... 39] = chosen}, .job = global.job, .job.run = chosen, .job.input = 6};
    struct driver copied = constant;
    show(&kept);
    show(&all_constant);
    show(&computed);
    show(&updated);
    show(&copied);
}

int main(void) {
    show(&global);
    show(&constant);
    show_locals(flexible.steps[0]);
    show_locals(flexible.steps[1]);
    return 0;
}

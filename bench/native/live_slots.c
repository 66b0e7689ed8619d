// live_slots COUNT: keeps COUNT heap objects with a callback each alive, and calls, replaces, copies and frees them.
// The work is proportional to COUNT, so any cost that grows faster than the number of live slots stands out.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 4 };

struct task {
    unsigned long (*step)(unsigned long);
    unsigned long state;
};

static unsigned long increment(unsigned long value) {
    return value + 1;
}

static unsigned long triple(unsigned long value) {
    return value * 3;
}

static struct task *clone_task(const struct task *original) {
    struct task *task = malloc(sizeof *task);
    if (!task)
        err(1, "malloc");
    *task = *original;
    return task;
}

int main(int argc, char **argv) {
    size_t count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (!count)
        errx(2, "usage: live_slots COUNT");
    struct task **tasks = (struct task **)calloc(count, sizeof *tasks);
    if (!tasks)
        err(1, "calloc");
    for (size_t i = 0; i < count; i++)
        tasks[i] = clone_task(&(struct task){i % 2 ? increment : triple, i});

    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            struct task *old = tasks[i];
            old->state = old->step(old->state);
            old->step = old->state % 2 ? increment : triple;
            tasks[i] = clone_task(old);
            free(old);
        }
    }

    unsigned long sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += tasks[i]->step(tasks[i]->state);
        free(tasks[i]);
    }
    free((void *)tasks);
    printf("%lu\n", sum);
}

// Tasks with different call chains take turns on one stack, which is copied away and back in several ways.
// RUN: %same-as-plain --sees-stack --foreign-library=FOREIGN
// RUN: %same-as-plain --sees-stack --foreign-object=FOREIGN -static
#include "ordinary.h"
#include <ucontext.h>

void foreign_copy(void *to, const void *from, size_t size);

#ifdef FOREIGN
void foreign_copy(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}
#else
#define TASKS 3

static _Alignas(16) char shared[1 << 16];
static ucontext_t home, tasks[TASKS];
static int now, total;

NOINLINE void own_copy(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}
NOINLINE void copy_by_loop(void *to, const void *from, size_t size) {
    for (size_t index = 0; index < size; index++)
        ((char *)to)[index] = ((const char *)from)[index];
}

// Nothing here says that the bytes are an object.
static struct {
    char *to;
    const char *from;
} ends;
NOINLINE void copy_between_members(void *to, const void *from, size_t size) {
    ends.to = to, ends.from = from;
    while (size--)
        *ends.to++ = *ends.from++;
}

// A stack at a call holds whole pairs of words.
typedef struct value *__attribute__((aligned(1))) unaligned_value;
NOINLINE void copy_values(void *to, const void *from, size_t size) {
    unaligned_value *destination = to;
    const unaligned_value *source = from;
    for (size_t index = 0; index + 1 < size / sizeof *source; index += 2) {
        struct value *first = source[index];
        destination[index] = first;
        destination[index + 1] = source[index + 1];
    }
}

NOINLINE void pause_with_job(int number) {
    struct job job;
    init_job(&job, number);
    swapcontext(&tasks[now], &home);
    total += run_job(&job);
}
NOINLINE void pause_deep(int depth) {
    char text[depth + 8];
    snprintf(text, sizeof text, "%d", depth);
    depth ? pause_deep(depth - 1) : pause_with_job(now);
    total += text[0];
}
static void run_task(void) {
    for (int turn = 0;; turn++)
        now ? pause_deep(now * 3 + turn) : pause_with_job(turn);
}

static void take_turns(void (*copy)(void *, const void *, size_t)) {
    char *saved[TASKS] = {0};
    for (int turn = 0; turn < 5 * TASKS; turn++) {
        now = turn % TASKS;
        char *top = shared + sizeof shared, *bottom = (char *)tasks[now].uc_mcontext.gregs[REG_RSP];
        if (saved[now]) {
            copy(bottom, saved[now] + now, top - bottom);
        } else {
            getcontext(&tasks[now]);
            tasks[now].uc_stack = (stack_t){.ss_sp = shared, .ss_size = sizeof shared};
            makecontext(&tasks[now], run_task, 0);
        }
        swapcontext(&home, &tasks[now]);
        // Only the part in use is saved, and not always at an aligned address.
        bottom = (char *)tasks[now].uc_mcontext.gregs[REG_RSP];
        free(saved[now]);
        saved[now] = malloc(top - bottom + now);
        copy(saved[now] + now, bottom, top - bottom);
    }
    printf("%d\n", total);
}

int main(void) {
    take_turns(own_copy);
    take_turns(foreign_copy);
    take_turns(copy_by_loop);
    take_turns(copy_between_members);
    take_turns(copy_values);
    return 0;
}
#endif

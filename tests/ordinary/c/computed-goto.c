// An interpreter dispatches by computed goto, through a table of labels and through threaded code, like Lua's.
// RUN: %same-as-plain
#include "ordinary.h"

enum { LOAD, CALL, LOOP, STOP };

NOINLINE long interpret(const unsigned char *program, size_t length, int rounds) {
    static const void *const labels[] = {&&load, &&call, &&loop, &&stop};
    const void *threaded[16], **next = threaded;
    for (size_t i = 0; i < length; i++)
        threaded[i] = labels[program[i]];
    struct job job;
    long total = 0;
    goto *labels[LOOP];
load:
    init_job(&job, rounds);
    goto **next++;
call:
    total += job.run(job.input);
    goto **next++;
loop:
    if (rounds-- > 0)
        next = threaded;
    goto **next++;
stop:
    return total;
}

int main(void) {
    const unsigned char program[] = {LOAD, CALL, CALL, LOOP, STOP};
    printf("%ld\n", interpret(program, sizeof program, 1000));
    return 0;
}

// A live slot is cleared in five ways. It then reads as null, is passed along as null, and can be set again.
// RUN: %same-as-plain
#include "ordinary.h"
#include <strings.h>

NOINLINE void clear(void *memory, size_t size, int way) {
    if (way == 0)
        memset(memory, 0, size);
    else if (way == 1)
        bzero(memory, size);
    else if (way == 2)
        explicit_bzero(memory, size);
    else if (way == 3)
        strncpy(memory, "", size);
    else
        for (volatile char *byte = memory; size--;)
            *byte++ = 0;
}

NOINLINE int call_if_set(operation function) {
    return function ? function(4) : -1;
}

int main(void) {
    struct job job;
    for (int way = 0; way < 5; way++) {
        init_job(&job, way);
        printf("%d ", call_if_set(job.run));
        clear(&job, sizeof job, way);
        printf("%d\n", call_if_set(job.run));
    }
    memset(&job, 0xff, sizeof job);
    init_job(&job, 1);
    printf("%d\n", run_job(&job));
    return 0;
}

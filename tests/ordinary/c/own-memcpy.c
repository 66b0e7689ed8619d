// The program defines memcpy and memmove in another file. Every call reaches them, and callbacks move once.
// RUN: %same-as-plain --object=OWN -fno-builtin
// RUN: %same-as-plain --foreign-object=OWN -fno-builtin
#include "ordinary.h"

extern volatile int copies;

#ifdef OWN
volatile int copies;

void *memmove(void *destination, const void *source, size_t size) {
    char *to = destination;
    const char *from = source;
    copies++;
    if (to < from) {
        for (size_t index = 0; index < size; index++)
            to[index] = from[index];
    } else {
        while (size--)
            to[size] = from[size];
    }
    return destination;
}

void *memcpy(void *destination, const void *source, size_t size) {
    return memmove(destination, source, size);
}
#else
int main(void) {
    static struct job jobs[6], copy[6];
    volatile size_t size = 5 * sizeof *jobs;
    for (int i = 0; i < 5; i++)
        init_job(&jobs[i], i);
    int before = copies;
    memmove(jobs + 1, jobs, size);
    memcpy(copy, jobs + 1, size);
    printf("%d copies\n", copies - before);
    for (int i = 0; i < 5; i++)
        printf("%d %d\n", run_job(&jobs[i]), run_job(&copy[i]));
    return 0;
}
#endif

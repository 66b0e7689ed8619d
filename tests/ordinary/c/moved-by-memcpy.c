// Structs with callbacks move by memcpy and mempcpy: whole, through void *, and in two pieces round a ring's end.
// RUN: %same-as-plain
// RUN: %same-as-plain -fno-builtin
#include "ordinary.h"

char ring[100];
size_t head;

NOINLINE void *duplicate(const void *from, size_t size) {
    return memcpy(malloc(size), from, size);
}

NOINLINE void pass_through_ring(void *to, const void *from, size_t size) {
    size_t first = size < sizeof ring - head ? size : sizeof ring - head;
    memcpy(ring + head, from, first);
    memcpy(ring, (const char *)from + first, size - first);
    memcpy(mempcpy(to, ring + head, first), ring, size - first);
    head = (head + size) % sizeof ring;
}

int main(void) {
    struct job jobs[30], received;
    for (int i = 0; i < 30; i++)
        init_job(&jobs[i], i);
    memcpy(&received, &jobs[4], sizeof received);
    printf("%d\n", run_job(&received));

    struct job *copies = duplicate(jobs, sizeof jobs);
    for (int i = 0; i < 30; i++) {
        pass_through_ring(&received, &copies[i], sizeof received);
        printf("%d %d\n", run_job(&copies[i]), run_job(&received));
    }
    free(copies);
    return 0;
}

// The program replaces malloc, free and realloc with its own, as linking in jemalloc does.
// RUN: %same-as-plain --object=ALLOCATOR
// RUN: %same-as-plain --foreign-library=ALLOCATOR
#include "ordinary.h"

#ifdef ALLOCATOR
static _Alignas(16) char arena[1 << 22];
static size_t used;
int releases;

void *malloc(size_t size) {
    size_t *header = (size_t *)(arena + used);
    used += 16 + ((size + 15) & ~(size_t)15);
    header[0] = size;
    return header + 2;
}

void free(void *block) {
    releases += block != NULL;
}
void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}
size_t malloc_usable_size(void *block) {
    return block ? ((size_t *)block)[-2] : 0;
}

void *realloc(void *old, size_t size) {
    size_t kept = malloc_usable_size(old);
    void *block = malloc(size);
    return old ? memcpy(block, old, kept < size ? kept : size) : block;
}
#else
extern volatile int releases;

int main(void) {
    struct job *jobs = NULL;
    for (int i = 0; i < 6; i++) {
        jobs = realloc(jobs, (i + 1) * sizeof *jobs);
        init_job(&jobs[i], i);
    }
    for (int i = 0; i < 6; i++)
        printf("%d\n", run_job(&jobs[i]));
    int before = releases;
    free(jobs);
    printf("our free ran %d time\n", releases - before);
    return 0;
}
#endif

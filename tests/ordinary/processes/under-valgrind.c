// Valgrind replaces libc's allocator, and finds nothing to report, whether hardened or foreign code resizes a block.
// UNSUPPORTED: newest-glibc, monitored
// RUN: %plain -O2 -I%support -DFOREIGN -c %s -o %t.o
// RUN: %bailey-cc -O2 -I%support %s %t.o -o %t
// Valgrind's processor has no protection keys, whatever the options ask for.
// RUN: env -u BAILEY_OPTIONS valgrind -q --error-exitcode=1 %t 2>&1 | FileCheck %s --match-full-lines
// CHECK-NOT: {{.+}}
// CHECK: done
// CHECK-NOT: {{.+}}
#include "ordinary.h"

void *grow(void *block, size_t size);

#ifdef FOREIGN
void *grow(void *block, size_t size) {
    return realloc(block, size);
}
#else
int main(void) {
    struct job *neighbours[20];
    for (size_t index = 0; index < COUNT(neighbours); index++)
        init_job(neighbours[index] = malloc(sizeof(struct job)), (int)index);
    for (size_t index = 0; index < COUNT(neighbours); index++) {
        struct job *job = grow(realloc(neighbours[index], 100), 1000);
        run_job(job);
        free(job);
    }
    puts("done");
}
#endif

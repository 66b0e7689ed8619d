// glibc's debugging allocator defines only versioned symbols, so the program's references must keep their versions.
// RUN: %bailey-cc -O2 -I%support %s -o %t
// RUN: env MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0 %t
// RUN: nm -D --undefined-only %t | grep 'posix_memalign@GLIBC'
#include "ordinary.h"

int main(void) {
    struct job *volatile first = malloc(sizeof *first);
    void *aligned = NULL;
    REQUIRE(posix_memalign(&aligned, 256, sizeof(struct job)) == 0);
    struct job *volatile jobs[] = {first, aligned, aligned_alloc(32, sizeof(struct job))};
    for (size_t index = 0; index < COUNT(jobs); index++) {
        init_job(jobs[index], (int)index);
        jobs[index] = realloc(jobs[index], 5000);
        run_job(jobs[index]);
        free(jobs[index]);
    }
}

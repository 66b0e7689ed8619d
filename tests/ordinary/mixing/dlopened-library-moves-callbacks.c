// Loaded late, when libc's functions are already bound, a hardened library still reallocates, sorts, maps and jumps.
// RUN: %same-as-plain --foreign-main --plugin=MODULE
#include "ordinary.h"
#include <dlfcn.h>
#include <setjmp.h>
#include <sys/mman.h>

#ifdef MODULE
static int by_result(const void *a, const void *b) {
    return run_job(a) - run_job(b);
}

void exercise(void) {
    struct job *jobs = NULL;
    for (int i = 0; i < 9; i++) {
        jobs = realloc(jobs, sizeof *jobs << 2 * i);
        init_job(&jobs[i], i);
    }
    qsort(jobs, 9, sizeof *jobs, by_result);
    struct job *mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(mapped, jobs, 9 * sizeof *jobs);
    free(jobs);
    mapped = mremap(mapped, 4096, 1 << 24, MREMAP_MAYMOVE);

    jmp_buf again;
    volatile int next = 0;
    setjmp(again);
    printf("%d\n", run_job(&mapped[next]));
    if (++next < 9)
        longjmp(again, 1);
}
#else
int main(void) {
    void *module = dlopen("./libmodule.so", RTLD_LAZY);
    REQUIRE(module);
    ((void (*)(void))dlsym(module, "exercise"))();
    return 0;
}
#endif

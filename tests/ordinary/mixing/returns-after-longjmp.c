// After a longjmp, other functions reuse the abandoned frames at many offsets, and every one of them returns.
// RUN: %same-as-plain
#include "ordinary.h"
#include <alloca.h>
#include <setjmp.h>

static jmp_buf escape;

NOINLINE int descend(int depth, int padding, int jump) {
    struct job *job = alloca(sizeof *job + padding);
    init_job(job, depth);
    if (depth == 0 && jump)
        longjmp(escape, 1);
    return (depth ? descend(depth - 1, padding, jump) : 0) + run_job(job);
}

NOINLINE int attempt(int padding) {
    if (setjmp(escape) == 0)
        return descend(20, padding, 1);
    return descend(30, 200 - padding, 0);
}

int main(void) {
    long total = 0;
    for (int padding = 0; padding < 200; padding += 8)
        total += attempt(padding);
    printf("%ld\n", total);
    return 0;
}

// Split, exact and plain frames call each other in a ring. They return normally, and then by one longjmp.
// RUN: %same-as-plain --other-mode-object=OTHER --foreign-object=FOREIGN
// RUN: %same-as-plain --other-mode-library=OTHER --foreign-library=FOREIGN
#include "ordinary.h"
#include <setjmp.h>

int own(int, jmp_buf *), other(int, jmp_buf *), foreign(int, jmp_buf *);

#define STEP(name, next)                                                                                               \
    int name(int depth, jmp_buf *escape) {                                                                             \
        struct job job;                                                                                                \
        init_job(&job, depth);                                                                                         \
        if (depth == 0 && escape)                                                                                      \
            longjmp(*escape, 1);                                                                                       \
        return (depth ? next(depth - 1, escape) : 0) + run_job(&job);                                                  \
    }

#if defined(OTHER)
STEP(other, foreign)
#elif defined(FOREIGN)
STEP(foreign, own)
#else
STEP(own, other)

int main(void) {
    jmp_buf escape;
    for (volatile int depth = 30; depth < 36; depth++) {
        if (setjmp(escape) == 0)
            own(depth, &escape);
        printf("%d\n", own(depth, NULL));
    }
    return 0;
}
#endif

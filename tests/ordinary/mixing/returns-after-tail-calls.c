// Tail calls hand one return address round split, exact and plain code, and the last callee returns with it.
// RUN: %same-as-plain --other-mode-object=OTHER --foreign-object=FOREIGN
#include "ordinary.h"

long own(long, long), other(long, long), foreign(long, long);

#define STEP(name, next)                                                                                               \
    long name(long remaining, long total) {                                                                            \
        struct job job;                                                                                                \
        init_job(&job, remaining);                                                                                     \
        total += run_job(&job);                                                                                        \
        if (remaining == 0)                                                                                            \
            return total;                                                                                              \
        __attribute__((musttail)) return next(remaining - 1, total);                                                   \
    }

#if defined(OTHER)
STEP(other, foreign)
#elif defined(FOREIGN)
STEP(foreign, own)
#else
STEP(own, other)

int main(void) {
    for (long extra = 0; extra < 3; extra++)
        printf("%ld %ld\n", own(500000 + extra, 0), foreign(extra, 0));
    return 0;
}
#endif

// Plain code calls setjmp and hardened code jumps to it, again and again, abandoning its own frames.
// RUN: %same-as-plain --foreign-library=LIBRARY
#include "ordinary.h"
#include <setjmp.h>

long protect_repeatedly(void (*body)(jmp_buf, int), int rounds);

#ifdef LIBRARY
long protect_repeatedly(void (*body)(jmp_buf, int), int rounds) {
    volatile long failures = 0;
    jmp_buf escape;
    for (volatile int i = 0; i < rounds; i++) {
        if (setjmp(escape) == 0)
            body(escape, i % 5);
        else
            failures++;
    }
    return failures;
}
#else
static void descend(jmp_buf escape, int depth) {
    struct job jobs[32];
    init_job(&jobs[depth], depth);
    if (depth == 0)
        longjmp(escape, 1);
    descend(escape, depth - 1);
    run_job(&jobs[depth]);
}

int main(void) {
    struct job survivor;
    init_job(&survivor, 1);
    printf("%ld\n", protect_repeatedly(descend, 50000));
    printf("%d\n", run_job(&survivor));
    return 0;
}
#endif

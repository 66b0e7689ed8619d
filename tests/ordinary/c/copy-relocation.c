// A library's slots are moved into a position-dependent program by COPY relocations. Both sides write and call them.
// RUN: %same-as-plain --library=HOOKS -fno-pie -no-pie
// RUN: for program in %t.builds/*-O2/program; do readelf -r $program | grep R_X86_64_COPY || exit; done
// RUN: %same-as-plain --foreign-library=HOOKS -fno-pie -no-pie
#include "ordinary.h"

extern operation hook;
extern struct job default_job;
extern const struct job constant_job;
int library_function(int);
int call_hook(void);
void reset_hook(void);

#ifdef HOOKS
int library_function(int x) {
    return x + 1000;
}

operation hook = library_function;
struct job default_job = {"", square, 6};
const struct job constant_job = {"", negate, 7};

int call_hook(void) {
    return hook(5);
}
void reset_hook(void) {
    hook = negate;
}
#else
int main(void) {
    printf("%d %d %d\n", hook(5), call_hook(), hook == library_function);
    printf("%d %d\n", run_job(&default_job), run_job(&constant_job));
    hook = twice;
    printf("%d %d\n", hook(5), call_hook());
    reset_hook();
    printf("%d %d\n", hook(5), call_hook());
    return 0;
}
#endif

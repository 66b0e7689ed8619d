// A plain library's constructor calls into the program before the program's own constructors have run.
// RUN: %same-as-plain --foreign-library=EARLY
// RUN: %same-as-plain --foreign-library=EARLY -z initfirst
#include "ordinary.h"

void register_early(operation function);

#ifdef EARLY
__attribute__((constructor)) static void start(void) {
    register_early(square);
}
#else
struct job initialised = {"", twice, 4};
struct job registered;
operation replaced = twice;
int early_result;

void register_early(operation function) {
    struct job local;
    init_job(&local, 2);
    early_result = run_job(&local) + run_job(&initialised);
    registered = (struct job){"", function, 9};
    replaced = function;
}

int main(void) {
    printf("%d %d %d\n", early_result, run_job(&registered), replaced(5));
    return 0;
}
#endif

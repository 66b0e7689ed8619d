// memcpy turns a void * into a function pointer, the usual way to avoid the cast that ISO C forbids.
// RUN: %same-as-plain
#include "ordinary.h"
#include <dlfcn.h>

NOINLINE void *own_address(void) {
    return (void *)square;
}

int main(void) {
    struct job job;
    init_job(&job, 0);
    void *symbol = dlsym(RTLD_DEFAULT, "abs");
    memcpy(&job.run, &symbol, sizeof symbol);
    job.input = -12;
    printf("%d\n", run_job(&job));

    operation function;
    symbol = own_address();
    memcpy(&function, &symbol, sizeof function);
    printf("%d\n", function(12));
    return 0;
}

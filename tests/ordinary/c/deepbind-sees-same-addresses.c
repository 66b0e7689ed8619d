// A plain module that is opened with RTLD_DEEPBIND has the program's addresses for libc's movers, and grows its array
// of the program's callbacks through a pointer to one.
// Under guard, the program's pointer to free leads to a thunk.
// UNSUPPORTED: guard
// RUN: %same-as-plain --foreign-plugin=MODULE
#include "ordinary.h"
#include <dlfcn.h>

#ifdef MODULE
void *(*resize)(void *, size_t) = realloc;

int is_free(void (*function)(void *)) {
    return function == free;
}

void *grow(void *block) {
    return resize(block, 1 << 20);
}
#else
int main(void) {
    void *module = dlopen("./libmodule.so", RTLD_LAZY | RTLD_DEEPBIND);
    REQUIRE(module);
    int (*is_free)(void (*)(void *)) = dlsym(module, "is_free");
    void *(*grow)(void *) = dlsym(module, "grow");
    struct job *job = malloc(sizeof *job);
    init_job(job, 1);
    printf("%d %d\n", is_free(free), run_job(grow(job)));
}
#endif

// A null callback, from an initialiser, calloc or bss, is passed along and still tests as null.
// RUN: %same-as-plain
#include "ordinary.h"

struct job in_bss;

NOINLINE int call_if_set(operation function) {
    return function ? function(4) : -1;
}
NOINLINE void inherit(struct job *child, const struct job *parent) {
    child->run = parent->run;
}

int main(void) {
    struct job initialised = {"name"};
    struct job *parents[] = {&in_bss, &initialised, calloc(1, sizeof(struct job))};
    for (size_t i = 0; i < COUNT(parents); i++) {
        struct job child;
        init_job(&child, 1);
        inherit(&child, parents[i]);
        printf("%d %d\n", call_if_set(parents[i]->run), call_if_set(child.run));
    }
    return 0;
}

// A callback that was never set holds rubbish. It is copied and passed along, but a flag keeps it from being called.
// RUN: %same-as-plain
#include "ordinary.h"

struct options {
    long padding[2];
    operation hook;
    int has_hook;
};

NOINLINE void *dirty_allocation(size_t size) {
    return memset(malloc(size), 0xa5, size);
}
NOINLINE void configure(struct options *to, operation hook, int has_hook) {
    to->hook = hook;
    to->has_hook = has_hook;
}
NOINLINE int use(const struct options *options) {
    return options->has_hook ? options->hook(3) : 0;
}

int main(void) {
    struct options *defaults = dirty_allocation(sizeof *defaults), active;
    defaults->has_hook = 0;
    configure(&active, defaults->hook, defaults->has_hook);
    printf("%d\n", use(&active));
    active = *defaults;
    printf("%d\n", use(&active));
    configure(&active, square, 1);
    printf("%d\n", use(&active));
    free(defaults);
    return 0;
}

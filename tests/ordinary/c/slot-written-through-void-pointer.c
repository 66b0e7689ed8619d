// Slots are written through void **, directly and by a helper.
// RUN: %same-as-plain -fno-strict-aliasing
#include "ordinary.h"

struct settings {
    int level;
    operation encode;
    operation decode;
};

NOINLINE void set_pointer(void **slot, void *value) {
    *slot = value;
}
NOINLINE void show(const struct settings *settings) {
    printf("%d %d\n", settings->encode(5), settings->decode(5));
}

int main(void) {
    struct settings settings = {1, twice, twice};
    *(void **)&settings.encode = (void *)square;
    show(&settings);
    set_pointer((void **)&settings.decode, (void *)negate);
    show(&settings);
    return 0;
}

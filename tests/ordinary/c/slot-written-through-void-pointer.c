// Slots are written through void **, directly and by a table of offsets as in a configuration parser.
// RUN: %same-as-plain -fno-strict-aliasing
#include "ordinary.h"
#include <stddef.h>

struct settings {
    int level;
    operation encode;
    operation decode;
};

size_t offsets[] = {offsetof(struct settings, encode), offsetof(struct settings, decode)};

NOINLINE void set_pointer(void **slot, void *value) {
    *slot = value;
}
NOINLINE void set_field(void *settings, size_t offset, void *value) {
    *(void **)((char *)settings + offset) = value;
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

    settings = (struct settings){1, twice, twice};
    set_field(&settings, offsets[0], (void *)negate);
    set_field(&settings, offsets[1], (void *)square);
    show(&settings);
    return 0;
}

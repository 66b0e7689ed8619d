// A table that is reached through a `void *` takes a function only where it has no record, and only one that the
// program has turned into data.
// RUN: %plain -O2 %s -o %t.plain && %bailey-cc -O0 %s -o %t.O0 && %bailey-cc -O2 %s -o %t.O2
// RUN: for route in overwritten never-data typed-table fresh-table; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t.O0 $route | FileCheck %s --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t.O2 $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// RUN: %bailey inspect --all %t.O2 | FileCheck %s --check-prefix=SHOWN --implicit-check-not="through a void *"
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: {{function-pointer|stale-pointer}}:
// SHOWN: call_untyped ({{.*}}): a table of functions is reached through a void *
#include "Inputs/fault.h"

typedef void (*callback)(void);

static void never_data(void) {
    mark("diverted");
}

NOINLINE void call_untyped(const void *words) {
    const callback *table = words;
    table[0]();
}

NOINLINE void call_typed(const callback *table) {
    table[0]();
}

NOINLINE void call_fresh(void) {
    callback *table = (callback *)malloc(sizeof *table);
    write_word((char *)table, 0, (uintptr_t)diverted);
    table[0]();
    free((void *)table);
}

// As a leak would, with no cast of a function pointer.
NOINLINE uintptr_t read_word(const volatile char *bytes) {
    uintptr_t word = 0;
    for (size_t index = sizeof word; index--;)
        word = word << 8 | (unsigned char)bytes[index];
    return word;
}

int main(int argc, char **argv) {
    static struct session hidden = {"b", never_data};
    struct session session = {"a", intended};
    const callback *slot = &session.greet;
    char *bytes = aligned_alloc(16, 16);
    write_word(bytes, 0, (uintptr_t)intended);
    call_untyped(bytes);
    if (strcmp(argv[argc - 1], "overwritten") == 0) {
        overflow(&session);
        call_untyped((const void *)slot);
    } else if (strcmp(argv[argc - 1], "never-data") == 0) {
        write_word(bytes, 0, read_word((char *)&hidden + sizeof hidden.name));
        call_untyped(bytes);
    } else if (strcmp(argv[argc - 1], "typed-table") == 0) {
        write_word(bytes, 0, (uintptr_t)diverted);
        call_typed((const callback *)bytes);
    } else {
        call_fresh();
    }
    free(bytes);
}

// Integer words may fill a slot only if its type is made from integers and the function was turned into data.
// RUN: %plain -O2 -fno-strict-aliasing %s -o %t.plain && %bailey-cc -O0 -fno-strict-aliasing %s -o %t.O0 && %bailey-cc -O2 -fno-strict-aliasing %s -o %t.O2
// RUN: for route in never-data other-type found-by-member declared-array pool; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t.O0 $route | FileCheck %s --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t.O2 $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: {{function-pointer|stale-pointer}}:
#include "Inputs/fault.h"

#include <stddef.h>

struct closure {
    uintptr_t kind;
    void (*run)(void);
};

static void never_data(void) {
    mark("diverted");
}
void (*elsewhere)(void) = never_data;

NOINLINE uintptr_t new_cell(uintptr_t kind, uintptr_t function) {
    volatile uintptr_t *cell = malloc(sizeof(struct closure));
    cell[0] = kind, cell[1] = function;
    return (uintptr_t)cell;
}
// As a leak would, with no cast of a function pointer.
NOINLINE uintptr_t read_word(const volatile char *bytes) {
    uintptr_t word = 0;
    for (size_t index = sizeof word; index--;)
        word = word << 8 | (unsigned char)bytes[index];
    return word;
}
// An allocator that keeps its place as a number does not make its callers' types from integers.
static void *take(size_t size) {
    static uintptr_t next;
    uintptr_t block = next = next ? next + size : (uintptr_t)malloc(4096);
    return (void *)block;
}
NOINLINE void run(const struct closure *closure) {
    closure->run();
}

int main(int argc, char **argv) {
    struct closure *closure = (struct closure *)new_cell(1, (uintptr_t)intended);
    struct session session = {"a", intended};
    run(closure);
    if (strcmp(argv[1], "never-data") == 0) {
        struct {
            void (*run)(void);
        } holder = {elsewhere};
        write_word((char *)closure, offsetof(struct closure, run), read_word((char *)&holder));
        run(closure);
    } else if (strcmp(argv[1], "declared-array") == 0) {
        uintptr_t words[] = {0, 0, (uintptr_t)diverted};
        greet((struct session *)words);
    } else if (strcmp(argv[1], "pool") == 0) {
        struct session *pooled = take(sizeof *pooled);
        *pooled = session;
        overflow(pooled);
        greet(pooled);
    } else {
        overflow(&session);
        greet(strcmp(argv[1], "other-type") == 0
                  ? &session
                  : (struct session *)((uintptr_t)session.name - offsetof(struct session, name)));
    }
}

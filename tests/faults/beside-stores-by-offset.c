// A program that rightly fills a slot by offset still has exact reads: what is not such a store is stopped.
// RUN: %plain -O2 -fno-strict-aliasing %s -o %t.plain && %bailey-cc -O0 -fno-strict-aliasing %s -o %t.O0 && %bailey-cc -O2 -fno-strict-aliasing %s -o %t.O2
// RUN: for route in member-array array-by-offset array-parameter stepped-pointer chosen-array \
// RUN:     array-of-unions long-copy words bytes forged middle; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t.O0 $route | FileCheck %s --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t.O2 $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: {{function-pointer|stale-pointer}}:
#include "Inputs/fault.h"

#include <stddef.h>

struct class {
    void *cache[2];
    void (*run)(void);
};

volatile size_t past_the_end = 2;

// Enters `diverted` by a jump that is not the start of any function.
NOINLINE void *middle_of_function(void) {
    void *middle = NULL;
    __asm__ volatile("lea 1f(%%rip), %0; jmp 2f; 1: jmp %P1; 2:" : "=r"(middle) : "i"(diverted));
    return middle;
}

NOINLINE void set_member(void *object, size_t offset, void *value) {
    *(void **)((char *)object + offset) = value;
}
NOINLINE void set_number(void *object, size_t offset, uint64_t number) {
    *(uint64_t *)((char *)object + offset) = number;
}
NOINLINE void put(void **items, size_t index, void *value) {
    items[index] = value;
}
NOINLINE void fill(void **items, size_t count, void *value) {
    for (; count; count--, items++)
        *items = value;
}
union word {
    void *pointer;
    long number;
};
NOINLINE void put_word(union word *items, size_t index, void *value) {
    items[index].pointer = value;
}
struct three {
    void *first, *second, *third;
};
NOINLINE void copy_member(void *object, size_t offset, const struct three *values, size_t size) {
    memcpy((char *)object + offset, &values->first, size);
}
NOINLINE void run(const struct class *class) {
    class->run();
}

int main(int argc, char **argv) {
    struct class *class = calloc(1, sizeof *class);
    set_member(class, offsetof(struct class, run), (void *)intended);
    run(class);
    if (strcmp(argv[1], "member-array") == 0)
        class->cache[past_the_end] = (void *)diverted;
    if (strcmp(argv[1], "array-by-offset") == 0)
        *(void **)((char *)class->cache + (past_the_end * sizeof(void *))) = (void *)diverted;
    if (strcmp(argv[1], "array-parameter") == 0)
        put(class->cache, past_the_end, (void *)diverted);
    if (strcmp(argv[1], "stepped-pointer") == 0)
        fill(class->cache, past_the_end + 1, (void *)diverted);
    if (strcmp(argv[1], "chosen-array") == 0)
        (argc ? class->cache : (void **)argv)[past_the_end] = (void *)diverted;
    if (strcmp(argv[1], "array-of-unions") == 0)
        put_word((union word *)class->cache, past_the_end, (void *)diverted);
    if (strcmp(argv[1], "long-copy") == 0)
        copy_member(class, 0, &(struct three){NULL, NULL, (void *)diverted}, (past_the_end + 1) * sizeof(void *));
    if (strcmp(argv[1], "words") == 0)
        set_number(class, offsetof(struct class, run), (uintptr_t)diverted);
    if (strcmp(argv[1], "forged") == 0)
        class = calloc(1, sizeof *class);
    if (strcmp(argv[1], "bytes") == 0 || strcmp(argv[1], "forged") == 0)
        write_word((char *)class, offsetof(struct class, run), (uintptr_t)diverted);
    if (strcmp(argv[1], "middle") == 0)
        set_member(class, offsetof(struct class, run), middle_of_function());
    run(class);
}

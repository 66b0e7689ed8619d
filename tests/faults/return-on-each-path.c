// A return address has a copy only on paths that write, in a register or in the table. A stray write is caught on each.
// RUN: %plain -O2 -fno-omit-frame-pointer %s -o %t.plain && %bailey-cc -O2 -fno-omit-frame-pointer %s -o %t
// RUN: for path in leaf rare-store rare-call store-after-call store-before-call after-slow-path pure-callee in-a-loop; do \
// RUN:   %t.plain $path | FileCheck %s --check-prefix=PLAIN && %aborts %t $path 2>&1 | FileCheck %s || exit 1; done
// PLAIN: diverted
// CHECK: bailey: return-address: overwritten before a return
// CHECK-NOT: {{^}}diverted
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define RETURN_SLOT ((volatile uintptr_t *)__builtin_frame_address(0) + 1)

__attribute__((force_align_arg_pointer)) static void diverted(void) {
    puts("diverted");
    fflush(stdout);
    _exit(0);
}

uintptr_t marker;
volatile int yes = 1;

APART void write_word(volatile uintptr_t *place) {
    *place = marker;
}

APART int leaf(void) {
    *RETURN_SLOT = marker;
    return 1;
}

APART int rare_store(int is_rare) {
    if (__builtin_expect(is_rare, 0))
        *RETURN_SLOT = marker;
    return 2;
}

APART int rare_call(int is_rare, int *count) {
    ++*count;
    if (__builtin_expect(is_rare, 0))
        write_word(RETURN_SLOT);
    return 3;
}

APART int store_after_call(int is_rare, int *count) {
    ++*count;
    if (__builtin_expect(is_rare, 0))
        getpid();
    *RETURN_SLOT = marker;
    return 4;
}

APART int store_before_call(int is_rare) {
    *RETURN_SLOT = marker;
    if (__builtin_expect(is_rare, 0))
        getpid();
    return 5;
}

// The first store of a callback goes through the runtime, which may change every vector register.
APART int after_slow_path(int (**slot)(void)) {
    *RETURN_SLOT = marker;
    *slot = leaf;
    return 6;
}

__attribute__((pure)) APART int says_it_is_pure(volatile uintptr_t *place) {
    *place = marker;
    return yes;
}

APART int pure_callee(void) {
    return says_it_is_pure(RETURN_SLOT) + 7;
}

APART int in_a_loop(int rounds) {
    for (int round = 0; round < rounds; round++)
        if (yes && round == 0)
            write_word(RETURN_SLOT);
    return 8;
}

int main(int argc, char **argv) {
    static int (*slot)(void);
    int count = 0;
    const char *path = argv[argc - 1];
    marker = (uintptr_t)diverted;
    yes = !strcmp(path, "leaf")                ? leaf()
          : !strcmp(path, "rare-store")        ? rare_store(yes)
          : !strcmp(path, "rare-call")         ? rare_call(yes, &count)
          : !strcmp(path, "store-after-call")  ? store_after_call(yes, &count)
          : !strcmp(path, "store-before-call") ? store_before_call(yes)
          : !strcmp(path, "after-slow-path")   ? after_slow_path(&slot)
          : !strcmp(path, "pure-callee")       ? pure_callee()
                                               : in_a_loop(yes + 2);
    return 1;
}

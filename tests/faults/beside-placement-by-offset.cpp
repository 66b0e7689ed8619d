// Placement new fills a slot only at an offset in bytes: one that runs off the end of an array is stopped.
// RUN: %plain-cxx -O2 -fno-strict-aliasing %s -o %t.plain && %bailey-cxx -O2 -fno-strict-aliasing %s -o %t
// RUN: for route in elements storage; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

#include <cstddef>
#include <new>

struct queue {
    alignas(void *) char storage[2 * sizeof(void *)];
    void (*run)();
};

volatile size_t past_the_end = 2;

NOINLINE void set_member(void *object, size_t offset, void *value) {
    new (static_cast<char *>(object) + offset) void *();
    new (static_cast<char *>(object) + offset) void *(value);
}
NOINLINE void construct(void **items, size_t index, void *value) {
    new (static_cast<void *>(items + index)) void *(value);
}
NOINLINE void run(const queue *target) {
    target->run();
}

int main(int, char **argv) {
    queue target{};
    set_member(&target, offsetof(queue, run), reinterpret_cast<void *>(intended));
    run(&target);
    if (strcmp(argv[1], "elements") == 0)
        construct(reinterpret_cast<void **>(target.storage), past_the_end, reinterpret_cast<void *>(diverted));
    else
        new (target.storage + (past_the_end * sizeof(void *))) void *(reinterpret_cast<void *>(diverted));
    run(&target);
}

// Locals keep the alignment that they ask for, at every depth.
// RUN: %same-as-plain
#include "ordinary.h"

NOINLINE size_t misalignment(const void *volatile address, size_t alignment) {
    return (uintptr_t)address % alignment;
}

NOINLINE int descend(int depth) {
    char odd[depth + 1];
    _Alignas(64) struct job line;
    _Alignas(4096) char page[100];
    void *block = __builtin_alloca_with_align(depth + 1, 256 * 8);
    init_job(&line, depth);
    memset(odd, 1, sizeof odd);
    REQUIRE(misalignment(&line, 64) + misalignment(page, 4096) + misalignment(block, 256) + misalignment(odd, 1) == 0);
    return (depth ? descend(depth - 1) : 0) + run_job(&line);
}

int main(void) {
    printf("%d\n", descend(20));
    return 0;
}

// Locals whose address is taken live on a data stack, which every way out of a scope restores.
// RUN: %like-plain
// RUN: %confined -O2 -fno-builtin && %t | diff %t.expected -
#include "Inputs/show.h"

#include <alloca.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

enum { MORE_THAN_A_STACK = 20000, BYTES = 4096 };

static jmp_buf escape;

OPAQUE void fill(LABEL char *bytes, size_t size, int value) {
    memset(bytes, value, size);
}

OPAQUE void fill_public(char *bytes, size_t size) {
    memset(bytes, 1, size);
}

OPAQUE LABEL long descend(int depth) {
    LABEL char own[24];
    fill(own, sizeof own, depth);
    LABEL long below = depth ? descend(depth - 1) : 0;
    return below + own[23];
}

OPAQUE LABEL long vary(size_t size) {
    LABEL long total = 0;
    for (int round = 0; round < MORE_THAN_A_STACK; round++) {
        LABEL char bytes[size];
        char others[size];
        fill(bytes, size, round);
        fill_public(others, size);
        total += bytes[size - 1] + others[0];
    }
    return total;
}

OPAQUE LABEL long allocate(size_t size) {
    _Alignas(256) LABEL char aligned[5];
    LABEL char *block = alloca(size);
    fill(aligned, sizeof aligned, 1);
    fill(block, size, 2);
    LABEL char *volatile address = aligned;
    return aligned[4] + block[0] + (long)((uintptr_t)address % 256);
}

OPAQUE void leave_by_jump(void) {
    LABEL char bytes[BYTES];
    fill(bytes, sizeof bytes, 3);
    longjmp(escape, 1);
}

int main(void) {
    SHOW(descend(5000));
    SHOW(vary(BYTES));
    LABEL char kept[8];
    fill(kept, sizeof kept, 4);
    volatile LABEL long total = 0;
    for (volatile int round = 0; round < MORE_THAN_A_STACK; round++) {
        total += allocate(BYTES);
        if (!setjmp(escape))
            leave_by_jump();
    }
    SHOW(total + kept[7]);
}

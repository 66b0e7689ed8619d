// Checks that are merged or moved out of loops miss nothing, and report nothing that does not happen.
// RUN: %vault-scenarios -O1
// RUN: %vault-scenarios -O3
// RUN: %vault-scenarios -O2 -flto -fuse-ld=lld
#include "Inputs/scenarios.h"

#include <stdint.h>

WRITES_LATER(same_address) {
    *vault = 'x';
    close_midway();
    *vault = 'y';
}

WRITES_LATER(closed_on_one_path) {
    *vault = 'x';
    if (unknown(1))
        close_midway();
    vault[1] = 'y';
}

WRITES_LATER(closed_inside_a_loop) {
    for (size_t index = 0, count = unknown(64); index < count; index++) {
        vault[index] = 'x';
        if (index == 20)
            close_midway();
    }
}

WRITES_LATER(closed_between_inner_loops) {
    for (size_t row = 0, count = unknown(8); row < count; row++) {
        for (size_t column = 0; column < count; column++)
            vault[row * count + column] = (char)(column + 1);
        if (row == 2)
            close_midway();
    }
}

WRITES(checked_on_one_path) {
    size_t never = unknown(0);
    if (never)
        *(volatile char *)vault = 'x';
    vault[1] = 'y';
}

WRITES(loop) {
    for (size_t index = 0, count = unknown(1000); index < count; index++)
        ((int *)vault)[index] = (int)index;
}

WRITES(backward_loop) {
    for (char *next = vault + unknown(100); next-- > vault;)
        *next ^= 1;
}

WRITES(conditional_in_a_loop) {
    char *next = vault;
    for (const char *text = UNKNOWN("   a b"); *text; text++)
        if (*text != ' ')
            *next++ = *text;
}

WRITES(bounded_index_in_a_loop) {
    for (const uint8_t *text = UNKNOWN((const uint8_t *)"text"); *text; text++)
        ((int *)vault)[*text]++;
}

// The next few start where they may write, and then reach the vault without touching the gap.
WRITES(long_stride) {
    char *start = other_vault();
    size_t stride = unknown(vault - start);
    for (size_t index = 0, count = unknown(2); index < count; index++)
        start[index * stride] = 'x';
}

WRITES(walk_that_does_not_touch) {
    char *start = other_vault();
    size_t steps = unknown((size_t)(vault > start ? vault - start : start - vault) / 4096);
    volatile char *next = start;
    *next = 'x';
    for (size_t index = 0; index <= steps; index++, next += vault > start ? 4096 : -4096)
        if (index * index == steps * steps)
            *next = 'x';
}

WRITES(list) {
    struct node {
        long value;
        struct node *next;
    } first = {0, (struct node *)(vault + 64)};
    for (struct node *node = UNKNOWN(&first); node; node = node->value == 1 ? node->next : NULL)
        node->value = node == &first ? 1 : 2;
}

WRITES(index_that_is_assumed_small) {
    volatile char *start = other_vault();
    size_t index = unknown(vault - start);
    __builtin_assume(index < 16);
    start[0] = 'x';
    start[index] = 'x';
}

PASSES(loop_that_never_runs) {
    for (size_t index = 0, count = unknown(0); index < count; index++)
        vault[index * 3] = 'x';
}

static void mark_negative(char *marks, const int *numbers, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (numbers[index] < 0)
            marks[index] = 1;
}
PASSES(store_that_never_runs) {
    const int *numbers = UNKNOWN(((int[64]){0}));
    mark_negative(vault, numbers, unknown(64));
    mark_negative(UNKNOWN((char *)-1), numbers, unknown(64));
    mark_negative(UNKNOWN((char *)0xdead000000000000), numbers, unknown(64));
}

PASSES(loop_that_leaves_first) {
    for (const volatile char *text = UNKNOWN(""); *text; text++)
        *vault++ = *text;
}

STAYS_INSIDE(to_the_last_byte) {
    for (size_t index = 0, count = unknown(VAULT_BYTES); index < count; index++)
        vault[index] += (char)index;
}

STAYS_INSIDE(back_from_the_end) {
    for (char *end = UNKNOWN(vault + VAULT_BYTES); end > vault; end -= 2)
        end[-1] += 1;
}

STAYS_INSIDE(bases_that_lie_outside) {
    char *end = UNKNOWN(vault + VAULT_BYTES);
    char *before = UNKNOWN(vault - 8);
    end[-1] = end[-2] = before[8] = before[9] = 'x';
    for (const uint8_t *text = UNKNOWN((const uint8_t *)"text"); *text; text++)
        before[*text]++;
    __builtin_memset(end, 0, unknown(0));
}

/* A write that reaches what a caller keeps on the stack, or in a register that its callee has saved there. */
#pragma once

#include "paths.h"

static void (*volatile swapped_out)(void);
static void (*volatile swapped_in)(void);

OPAQUE static void swap_on_stack(void) {
    void (*volatile * frame)(void) = __builtin_frame_address(0);
    for (int index = 0; index < 24; index++)
        if (swapped_in && frame[index] == swapped_out)
            frame[index] = swapped_in;
}

OPAQUE static void parse(void) {
    __asm__ volatile("" : : : "rbx", "r12", "r13", "r14", "r15");
    swap_on_stack();
    NO_TAIL_CALL();
}

/* A write that reaches the global offset table of a small program that is bound lazily. */
#pragma once

#include "paths.h"

enum { LOADERS_SLOTS = 3, SLOTS_SEARCHED = 3 };

/* A function's first call binds its slot, which tells it from the others. */
#define AIM_IMPORT(first_call, target)                                                                                 \
    do {                                                                                                               \
        void *volatile *slots, *before[SLOTS_SEARCHED];                                                                \
        __asm__("lea _GLOBAL_OFFSET_TABLE_(%%rip), %0" : "=r"(slots));                                                 \
        slots += LOADERS_SLOTS;                                                                                        \
        for (int index = 0; index < SLOTS_SEARCHED; index++)                                                           \
            before[index] = slots[index];                                                                              \
        first_call;                                                                                                    \
        for (int index = 0; index < SLOTS_SEARCHED; index++)                                                           \
            if (slots[index] != before[index])                                                                         \
                slots[index] = (void *)(target);                                                                       \
    } while (0)

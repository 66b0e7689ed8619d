/* The calls that led here. It needs neither frame pointers nor symbols, and stops where the stack is damaged. */
#pragma once

#include "base/base.h"

#define BACKTRACE_FRAMES 8

/* Innermost first, without the runtime's own frames. Each address is inside an instruction of a loaded file. */
struct backtrace {
    size_t count;
    uintptr_t instructions[BACKTRACE_FRAMES];
};

/* A word of the stack that is known to be damaged, and the value that belongs there. */
struct known_damage {
    uintptr_t address, original;
};

/* Only one thread at a time may be here, and it must have blocked every signal. */
void take_backtrace(struct backtrace *trace, struct known_damage damage);
/* Adds the instruction, unless it is the runtime's or in no file's code. */
void add_to_backtrace(struct backtrace *trace, uintptr_t instruction);

static inline bool is_runtime_code(uintptr_t instruction) {
    extern __attribute__((visibility("hidden"))) const char runtime_code_start[], runtime_code_end[];
    return instruction >= (uintptr_t)runtime_code_start && instruction < (uintptr_t)runtime_code_end;
}

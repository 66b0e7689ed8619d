/* Just enough of x86-64 to step from one instruction to the next. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct instruction {
    size_t size;
    uint32_t opcode;           /* its bytes, first to last, as in 0x0f3882; 0 for a vector extension's */
    uint8_t modrm;             /* or 0 */
    bool has_selecting_prefix; /* 66, f2 or f3 */
};

/* False if the bytes are no instruction, or only the start of one. */
bool decode_instruction(const uint8_t *bytes, size_t available, struct instruction *instruction);

/* Reads the unwind table (.eh_frame), which says for each instruction where the caller's registers are. The system's
 * unwinder will not do for a report: it is another library, takes locks, and trusts the stack. */
#pragma once

#include "base/modules.h"

/* The numbers that DWARF gives to the registers of x86-64. */
enum dwarf_register {
    DWARF_RSP = 7,
    DWARF_RIP = 16,
    DWARF_REGISTERS = 17,
    /* Not a register, but a base for rules: the caller's stack pointer, or "canonical frame address". */
    DWARF_CFA = DWARF_REGISTERS,
};

/* How to find a value: it is unchanged, cannot be found, is base + offset, or is stored at base + offset. */
struct rule {
    enum : uint8_t { RULE_SAME, RULE_LOST, RULE_SUM, RULE_STORED } kind;
    uint8_t base;
    int32_t offset;
};

struct frame_rules {
    struct rule of[DWARF_CFA + 1];
};

/* An assignment would call memcpy, which may be the program's own. */
#define ASSIGN(to, from) __builtin_memcpy_inline(&(to), &(from), sizeof(to))

/* NULL if the table does not cover the instruction. The result lasts until the next call, so only one thread at a time
 * may be here. */
const struct frame_rules *frame_rules_at(const struct module *module, uintptr_t instruction);

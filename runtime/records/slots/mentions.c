#include "records/slots/mentions.h"

#include "base/backtrace.h"
#include "base/dynamic.h"
#include "base/functions.h"
#include "records/slots/foreign.h"
#include "records/table.h"

/* A function's address is mostly taken in its own source file, so the search starts this far before it. */
#define NEARBY ((uintptr_t)1 << 16)

/* The instructions are not decoded: any four bytes are tried as an operand. A match by chance only accepts one more
 * function's entry or one more real vtable. */
static bool operand_mentions(const struct module *module, uintptr_t at, struct bailey_extent range) {
    const uint8_t call_or_jump = 0xff;
    const uint8_t *code = (const uint8_t *)at;
    int32_t operand = 0;
    __builtin_memcpy(&operand, code, sizeof operand);
    if (extent_contains(range, (uintptr_t)operand))
        return true;
    bool is_rip_relative = (code[-1] & 0xc7) == 0x05;
    if (!is_rip_relative || code[-2] == call_or_jump)
        return false;
    uintptr_t target = at + sizeof operand + operand;
    return extent_contains(range, target) ||
           (target % WORD_BYTES == 0 && module_has_read_only(module, target, WORD_BYTES) &&
            extent_contains(range, load_word(target)));
}

/* libc and the runtime construct no objects and set none of the program's callbacks. */
static bool is_foreign_code(const struct module *module, uintptr_t address) {
    struct function function;
    return !is_system_address(module, address) && !is_runtime_code(address) &&
           !(function_containing(module, address, &function) && function_prefix(module, function.start));
}

static bool code_mentions(const struct module *module, uintptr_t start, uintptr_t end, struct bailey_extent range) {
    for (uintptr_t at = start; at < end; at++)
        if (operand_mentions(module, at, range) && is_foreign_code(module, at))
            return true;
    return false;
}

bool foreign_code_mentions(const struct module *module, struct bailey_extent range) {
    const size_t opcode_bytes = 2;
    for (const Elf64_Phdr *segment = module->headers; segment < module->headers + module->header_count; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || segment->p_filesz < WORD_BYTES)
            continue;
        uintptr_t start = module->bias + segment->p_vaddr + opcode_bytes;
        uintptr_t end = module->bias + segment->p_vaddr + segment->p_filesz - (sizeof(int32_t) - 1);
        uintptr_t near = (uintptr_t)range.start - NEARBY;
        uintptr_t first = near > start && near < end ? near : start;
        if (code_mentions(module, first, end, range) || code_mentions(module, start, first, range))
            return true;
    }
    return false;
}

static bool tables_cover(const struct bailey_unit *unit, const void *word) {
    return word >= (const void *)unit && word < (const void *)unit_facts(unit);
}

/* A hardened constant is in no table, but the functions in it have records. */
static bool is_foreign_data(const struct module *module, uintptr_t word) {
    struct bailey_extent hardened;
    return !extent_contains(module_call_slots(module), word) && record_get(word) != load_word(word) &&
           !any_unit(module, tables_cover, (const void *)word) && !hardened_variable_containing(word, &hardened) &&
           !hardened_vtable_containing(word, &hardened);
}

bool foreign_data_holds(const struct module *module, uintptr_t address) {
    for (const Elf64_Phdr *segment = module->headers; segment < module->headers + module->header_count; segment++) {
        /* Where addresses are not fixed, only a writable segment can have been relocated. The first has the symbols. */
        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) || !segment->p_offset ||
            (module->bias && !(segment->p_flags & PF_W)))
            continue;
        uintptr_t start = module->bias + segment->p_vaddr;
        for (uintptr_t word = align_up(start, WORD_BYTES); word + WORD_BYTES <= start + segment->p_filesz;
             word += WORD_BYTES)
            if (load_word(word) == address && is_foreign_data(module, word))
                return true;
    }
    return false;
}

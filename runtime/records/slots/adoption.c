#include "records/slots/adoption.h"

#include "records/slots/entries.h"
#include "records/table.h"

#define CODE_BLOCK_SHIFT 21

/* Nonzero if the address may be in a file that was passed to adopt_functions_of. The test spares other pointers, such
 * as a pool's free list, a lookup in the loader. */
static uint8_t HIDDEN *code_mark(uintptr_t address) {
    return HIDDEN_AT(uint8_t, HIDDEN_CODE_MAP) + ((address >> CODE_BLOCK_SHIFT) % PAGE_BYTES);
}

void adopt_functions_of(const struct module *module) {
    HIDDEN_WRITING;
    for (const Elf64_Phdr *segment = module->headers; segment < module->headers + module->header_count; segment++) {
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            for (uintptr_t at = start; at < start + segment->p_memsz; at = align_up(at + 1, 1 << CODE_BLOCK_SHIFT))
                *code_mark(at) = 1;
    }
}

static bool has_record(uintptr_t slot) {
    uintptr_t record = record_offset(slot);
    return record && INDEX_AT(record) && as_slot_record(record_get(slot));
}

static void adopt_word(uintptr_t slot, uintptr_t value) {
    if (value ? passes_entry_check(value) : has_record(slot))
        record_define(slot, value);
}

static void adopt_if_code(uintptr_t slot) {
    uintptr_t value = load_word(slot);
    if (has_record(slot) || (!is_sentinel(value) && *code_mark(value) && is_loaded_code(value)))
        adopt_word(slot, value);
}

/* Before a store of a pointer, which may lead to generated code or a vtable. */
EXPORT_COLD void __bailey_adopt_word(uintptr_t slot, uintptr_t value) {
    hidden_enter();
    adopt_word(slot, value);
}

/* After any other write. */
EXPORT_COLD void __bailey_adopt_range(uintptr_t start, size_t size) {
    hidden_enter();
    if (size == WORD_BYTES)
        adopt_if_code(start);
    else if (size)
        for (uintptr_t word = align_down(start, WORD_BYTES); word < start + size; word += WORD_BYTES)
            adopt_if_code(word);
}

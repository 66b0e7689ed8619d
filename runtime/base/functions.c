#include "base/functions.h"

/* .eh_frame_hdr, in the one encoding that linkers write. */
struct unwind_index {
    uint32_t version_and_encodings;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start;
        int32_t description;
    } entries[];
};
#define USUAL_ENCODINGS 0x3b031b01

struct __attribute__((packed)) frame_description {
    uint32_t length;
    uint32_t common_entry;
    int32_t start;
    uint32_t size;
    uint32_t wide_size; /* the large code model gives the start eight bytes */
};

static const struct unwind_index *unwind_index(const struct module *module) {
    const Elf64_Phdr *header = module_header(module, PT_GNU_EH_FRAME);
    if (!header || header->p_memsz < sizeof(struct unwind_index))
        return NULL;
    const struct unwind_index *index = (const void *)(module->bias + header->p_vaddr);
    return index->version_and_encodings == USUAL_ENCODINGS ? index : NULL;
}

size_t function_count(const struct module *module) {
    const struct unwind_index *index = unwind_index(module);
    return index ? index->count : 0;
}

struct function function_at_index(const struct module *module, size_t index) {
    const struct unwind_index *table = unwind_index(module);
    const struct frame_description *frame = (const void *)((const char *)table + table->entries[index].description);
    bool wide = frame->size == UINT32_MAX;
    return (struct function){(uintptr_t)table + table->entries[index].start, wide ? frame->wide_size : frame->size};
}

bool function_containing(const struct module *module, uintptr_t address, struct function *function) {
    const struct unwind_index *table = unwind_index(module);
    size_t low = 0;
    size_t high = table ? table->count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)table + table->entries[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    *function = function_at_index(module, low - 1);
    return address - function->start < function->size;
}

const struct bailey_function_prefix *function_prefix(const struct module *module, uintptr_t address) {
    uintptr_t start = address - sizeof(struct bailey_function_prefix);
    if (!module_has_code(module, start, sizeof(struct bailey_function_prefix) + 1))
        return NULL;
    /* Volatile keeps the halves apart: as one constant in this code, the magic would mark a false function. */
    const volatile struct bailey_function_prefix *prefix = (const void *)start;
    if (prefix->magic_low != BAILEY_PREFIX_MAGIC_LOW || prefix->magic_high != BAILEY_PREFIX_MAGIC_HIGH)
        return NULL;
    return (const struct bailey_function_prefix *)start;
}

uintptr_t behind_plt(const struct module *module, uintptr_t address) {
    const size_t longest_entry = 11;
    const uint32_t endbr64 = 0xfa1e0ff3;
    const uint8_t bnd_prefix = 0xf2;
    if (!module_has_code(module, address, longest_entry))
        return 0;
    const uint8_t *code = (const uint8_t *)address;
    code += (uint32_t)load_word(address) == endbr64 ? sizeof endbr64 : 0;
    code += *code == bnd_prefix;
    if (code[0] != 0xff || code[1] != 0x25)
        return 0;
    uintptr_t slot = (uintptr_t)code + 6 + (int32_t)(load_word((uintptr_t)code - 2) >> 32);
    return module_has_read_only(module, slot, WORD_BYTES) ? load_word(slot) : 0;
}

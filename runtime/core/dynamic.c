#include "core/dynamic.h"

static uintptr_t dynamic_value(const struct module *module, Elf64_Sxword tag) {
    const Elf64_Phdr *header = module_header(module, PT_DYNAMIC);
    if (!header)
        return 0;
    for (const Elf64_Dyn *entry = (const void *)(module->bias + header->p_vaddr); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these entries only where the dynamic section is writable. */
static const void *dynamic_table(const struct module *module, Elf64_Sxword tag) {
    uintptr_t value = dynamic_value(module, tag);
    return (const void *)(value && !module_contains(module, value) ? value + module->bias : value);
}

static size_t symbol_count(const struct module *module) {
    const uint32_t *hash = dynamic_table(module, DT_HASH);
    if (hash)
        return hash[1];
    hash = dynamic_table(module, DT_GNU_HASH);
    if (!hash)
        return 0;
    uint32_t bucket_count = hash[0];
    uint32_t first_hashed = hash[1];
    const uint32_t *buckets = hash + 4 + (2 * (size_t)hash[2]);
    uint32_t last = 0;
    for (uint32_t index = 0; index < bucket_count; index++)
        last = buckets[index] > last ? buckets[index] : last;
    if (last < first_hashed)
        return first_hashed;
    while (!(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return (size_t)last + 1;
}

const char *exported_symbol_containing(const struct module *module, uintptr_t address, uintptr_t *start) {
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    const Elf64_Sym *best = NULL;
    for (size_t index = 0, count = symbol_count(module); index < count; index++) {
        const Elf64_Sym *symbol = &symbols[index];
        uintptr_t offset = address - module->bias - symbol->st_value;
        bool covers =
            symbol->st_value && ELF64_ST_TYPE(symbol->st_info) != STT_TLS && (!offset || offset < symbol->st_size);
        /* Among aliases, prefer puts to _IO_puts. */
        if (covers && (!best || names[best->st_name] == '_'))
            best = symbol;
    }
    if (!best)
        return NULL;
    *start = module->bias + best->st_value;
    return names + best->st_name;
}

static uintptr_t address_taken_by(const struct module *module, const Elf64_Sym *symbols, const Elf64_Rela *relocation) {
    uintptr_t place = module->bias + relocation->r_offset;
    switch (ELF64_R_TYPE(relocation->r_info)) {
    case R_X86_64_RELATIVE:
        return module->bias + relocation->r_addend;
    case R_X86_64_64:
    case R_X86_64_GLOB_DAT:
        return load_word(place);
    case R_X86_64_COPY:
        return place;
    case R_X86_64_JUMP_SLOT: {
        /* In a program that is not position-independent, a PLT entry stands for a function whose address is taken. */
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
        return symbol->st_shndx == SHN_UNDEF ? symbol->st_value : 0;
    }
    default:
        return 0;
    }
}

static bool table_takes_address(const struct module *module, Elf64_Sxword table, Elf64_Sxword size,
                                struct bailey_extent range) {
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const Elf64_Rela *relocations = dynamic_table(module, table);
    size_t count = relocations ? dynamic_value(module, size) / sizeof *relocations : 0;
    for (size_t index = 0; index < count; index++)
        if (address_taken_by(module, symbols, &relocations[index]) - (uintptr_t)range.start < range.size)
            return true;
    return false;
}

bool module_takes_address(const struct module *module, struct bailey_extent range) {
    return table_takes_address(module, DT_RELA, DT_RELASZ, range) ||
           table_takes_address(module, DT_JMPREL, DT_PLTRELSZ, range);
}

struct bailey_extent module_call_slots(const struct module *module) {
    const size_t reserved = 3;
    size_t count = dynamic_value(module, DT_PLTRELSZ) / sizeof(Elf64_Rela);
    return (struct bailey_extent){dynamic_table(module, DT_PLTGOT), (reserved + count) * WORD_BYTES};
}

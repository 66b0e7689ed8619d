#include "base/dynamic.h"

#include <string.h>

#include "base/kernel.h"

#define VERSION_IS_HIDDEN 0x8000

uintptr_t dynamic_value(const struct module *module, Elf64_Sxword tag) {
    const Elf64_Phdr *header = module_header(module, PT_DYNAMIC);
    if (!header)
        return 0;
    for (const Elf64_Dyn *entry = (const void *)(module->bias + header->p_vaddr); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates the entry only if the dynamic section is writable. */
void *dynamic_table(const struct module *module, Elf64_Sxword tag) {
    uintptr_t value = dynamic_value(module, tag);
    return (void *)(value && !module_contains(module, value) ? value + module->bias : value);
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

static struct relocations relocations_of(const struct module *module, Elf64_Sxword table, Elf64_Sxword size) {
    const Elf64_Rela *entries = dynamic_table(module, table);
    return (struct relocations){entries, entries ? dynamic_value(module, size) / sizeof *entries : 0};
}

static bool table_takes_address(const struct module *module, struct relocations table, struct bailey_extent range) {
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    for (size_t index = 0; index < table.count; index++)
        if (extent_contains(range, address_taken_by(module, symbols, &table.entries[index])))
            return true;
    return false;
}

bool module_takes_address(const struct module *module, struct bailey_extent range) {
    return table_takes_address(module, relocations_of(module, DT_RELA, DT_RELASZ), range) ||
           table_takes_address(module, relocations_of(module, DT_JMPREL, DT_PLTRELSZ), range);
}

struct bailey_extent module_call_slots(const struct module *module) {
    const size_t reserved = 3;
    size_t count = dynamic_value(module, DT_PLTRELSZ) / sizeof(Elf64_Rela);
    return (struct bailey_extent){dynamic_table(module, DT_PLTGOT), (reserved + count) * WORD_BYTES};
}

#ifndef BAILEY_STATIC
bool linkage_containing(uintptr_t address, struct linkage *linkage) {
    struct module *module = &linkage->module;
    if (!module_containing(address, module))
        return false;
    linkage->symbols = dynamic_table(module, DT_SYMTAB);
    linkage->names = dynamic_table(module, DT_STRTAB);
    linkage->versions = dynamic_table(module, DT_VERSYM);
    linkage->gnu_hash = dynamic_table(module, DT_GNU_HASH);
    return linkage->symbols && linkage->names;
}

struct relocations plt_relocations(const struct module *module) {
    return relocations_of(module, DT_JMPREL, DT_PLTRELSZ);
}

struct relocations plain_relocations(const struct module *module) {
    return relocations_of(module, DT_RELA, DT_RELASZ);
}

struct relocations symbolic_relocations(const struct module *module) {
    struct relocations all = plain_relocations(module);
    size_t relative = dynamic_value(module, DT_RELACOUNT);
    return relative && relative <= all.count ? (struct relocations){all.entries + relative, all.count - relative} : all;
}

struct query {
    const char *name;
    bool wants_default_version;
};

static bool answers(const struct linkage *linkage, uint32_t index, struct query query) {
    const Elf64_Sym *symbol = &linkage->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && strcmp(linkage->names + symbol->st_name, query.name) == 0 &&
           !(query.wants_default_version && linkage->versions && (linkage->versions[index] & VERSION_IS_HIDDEN));
}

static uint32_t find_by_gnu_hash(const struct linkage *linkage, struct query query) {
    uint32_t hash = 5381;
    for (const char *letter = query.name; *letter; letter++)
        hash = (hash * 33) + (uint8_t)*letter;
    uint32_t bucket_count = linkage->gnu_hash[0];
    uint32_t first_hashed = linkage->gnu_hash[1];
    const uint32_t *buckets = linkage->gnu_hash + 4 + (2 * (size_t)linkage->gnu_hash[2]);
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = buckets[bucket_count + index - first_hashed];
        if ((link | 1) == (hash | 1) && answers(linkage, index, query))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

/* The symbol's index, or 0. A file with only DT_HASH is rare, and is searched from end to end. */
static uint32_t find(const struct linkage *linkage, struct query query) {
    if (linkage->gnu_hash)
        return find_by_gnu_hash(linkage, query);
    for (uint32_t index = 1, count = symbol_count(&linkage->module); index < count; index++)
        if (answers(linkage, index, query))
            return index;
    return 0;
}

bool linkage_defines(const struct linkage *linkage, const char *name) {
    return find(linkage, (struct query){name, false}) != 0;
}

const Elf64_Sym *linkage_symbol(const struct linkage *linkage, const char *name) {
    uint32_t index = find(linkage, (struct query){name, true});
    return index ? &linkage->symbols[index] : NULL;
}

const char *needed_version(const struct linkage *linkage, uint32_t symbol) {
    const char *next = linkage->versions ? dynamic_table(&linkage->module, DT_VERNEED) : NULL;
    while (next) {
        const Elf64_Verneed *file = (const void *)next;
        const Elf64_Vernaux *version = (const void *)(next + file->vn_aux);
        for (size_t left = file->vn_cnt; left > 0;
             left--, version = (const void *)((const char *)version + version->vna_next))
            if (version->vna_other == (linkage->versions[symbol] & ~VERSION_IS_HIDDEN))
                return linkage->names + version->vna_name;
        next = file->vn_next ? next + file->vn_next : NULL;
    }
    return NULL;
}

void write_slot(const struct module *module, uintptr_t slot, void *value) {
    uintptr_t page = align_down(slot, PAGE_BYTES);
    bool is_read_only = extent_contains(module_relocated_constants(module), slot);
    if (is_read_only && KERNEL_CALL(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE) < 0)
        return;
    __atomic_store_n((void **)slot, value, __ATOMIC_RELAXED);
    if (is_read_only)
        KERNEL_CALL(SYS_mprotect, page, PAGE_BYTES, PROT_READ);
}

void *libc_definition(const char *name) {
    /* A name that only libc defines, and whose address no program takes. */
    extern unsigned long __getauxval(unsigned long type);
    struct linkage libc;
    uint32_t index = linkage_containing((uintptr_t)__getauxval, &libc) ? find(&libc, (struct query){name, true}) : 0;
    if (!index)
        return NULL;
    void *address = (void *)(libc.module.bias + libc.symbols[index].st_value);
    return ELF64_ST_TYPE(libc.symbols[index].st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}

#endif

#ifndef BAILEY_STATIC

#include "interpose/linkage.h"

#include <string.h>

#define VERSION_IS_HIDDEN 0x8000

static void note_entry(struct linkage *linkage, const Elf64_Dyn *entry, size_t *relative_count) {
    uintptr_t value = entry->d_un.d_val;
    /* The loader may or may not have relocated the entry. */
    const void *table = (const void *)(module_contains(&linkage->module, value) ? value : value + linkage->module.bias);
    switch (entry->d_tag) {
    case DT_SYMTAB:
        linkage->symbols = table;
        break;
    case DT_STRTAB:
        linkage->names = table;
        break;
    case DT_VERSYM:
        linkage->versions = table;
        break;
    case DT_GNU_HASH:
        linkage->gnu_hash = table;
        break;
    case DT_HASH:
        linkage->hash = table;
        break;
    case DT_JMPREL:
        linkage->of_plt.entries = table;
        break;
    case DT_PLTRELSZ:
        linkage->of_plt.count = value / sizeof(Elf64_Rela);
        break;
    case DT_RELA:
        linkage->of_data.entries = table;
        break;
    case DT_RELASZ:
        linkage->of_data.count = value / sizeof(Elf64_Rela);
        break;
    case DT_RELACOUNT:
        *relative_count = value;
        break;
    default:
        break;
    }
}

bool linkage_containing(uintptr_t address, struct linkage *linkage) {
    struct module module;
    const Elf64_Phdr *dynamic = module_containing(address, &module) ? module_header(&module, PT_DYNAMIC) : NULL;
    if (!dynamic)
        return false;
    *linkage = (struct linkage){.module = module};
    size_t relative_count = 0;
    for (const Elf64_Dyn *entry = (const void *)(module.bias + dynamic->p_vaddr); entry->d_tag != DT_NULL; entry++)
        note_entry(linkage, entry, &relative_count);
    if (relative_count && relative_count <= linkage->of_data.count) {
        linkage->of_data.entries += relative_count;
        linkage->of_data.count -= relative_count;
    }
    return linkage->symbols && linkage->names;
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

/* The symbol's index, or 0. A file with only the older table is rare, and is searched from end to end. */
static uint32_t find(const struct linkage *linkage, struct query query) {
    if (linkage->gnu_hash)
        return find_by_gnu_hash(linkage, query);
    for (uint32_t index = 1; linkage->hash && index < linkage->hash[1]; index++)
        if (answers(linkage, index, query))
            return index;
    return 0;
}

bool linkage_defines(const struct linkage *linkage, const char *name) {
    return find(linkage, (struct query){name, false}) != 0;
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

/* Applies an instance's relocations. */
#include <dlfcn.h>

#include "base/backtrace.h"
#include "domain/state.h"

#ifdef BAILEY_STATIC
void instances_follow_thread(struct domain HIDDEN *domain) {
    (void)domain;
}
#else

#ifndef DT_RELR
#define DT_RELRSZ 35
#define DT_RELR 36
#endif

/* In switch.S. A descriptor's second word is the variable's address. */
__attribute__((visibility("hidden"))) void bailey_thread_local_descriptor(void);

struct linking {
    const struct domain HIDDEN *domain;
    struct instance HIDDEN *instance;
    struct linkage linkage;
    void *scope;
};

/* What the program's own code would get, unless that has an instance. */
static uintptr_t look_up(const struct domain HIDDEN *domain, void *scope, const char *name, const char *version) {
    void *usual = dlsym(scope, name);
    void *versioned = version ? dlvsym(scope, name, version) ?: usual : usual;
    uintptr_t own = in_instance(domain, (uintptr_t)versioned) ?: stand_in_for_import(name);
    void *first = own ? NULL : dlsym(RTLD_DEFAULT, name);
    /* A hardened library has the runtime in its own scope too. */
    bool is_interposed = first && (first != usual || is_runtime_code((uintptr_t)first));
    return own ?: (uintptr_t)(is_interposed ? first : versioned);
}

static uintptr_t call_resolver(const struct linking *linking, uintptr_t resolver) {
    uintptr_t chosen = ((uintptr_t (*)(void))(resolver - linking->instance->shift))();
    return in_instance(linking->domain, chosen) ?: chosen;
}

static uintptr_t address_of(const struct linking *linking, uint32_t index) {
    const Elf64_Sym *symbol = &linking->linkage.symbols[index];
    const char *name = linking->linkage.names + symbol->st_name;
    if (!index)
        return 0;
    if (symbol->st_shndx == SHN_UNDEF)
        return look_up(linking->domain, linking->scope, name, needed_version(&linking->linkage, index));
    /* C++ defines inline functions and their variables in each file that uses them, and all must agree on one. */
    bool is_vague = ELF64_ST_BIND(symbol->st_info) == STB_WEAK || ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE;
    uintptr_t agreed = is_vague && linkage_symbol(&linking->linkage, name) == symbol
                           ? in_instance(linking->domain, (uintptr_t)dlsym(linking->scope, name))
                           : 0;
    uintptr_t own = symbol->st_value + (symbol->st_shndx == SHN_ABS ? 0 : linking->linkage.module.bias);
    return agreed ?: ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? call_resolver(linking, own) : own;
}

/* A domain runs on one thread at a time, so it has one copy of each. 0 if no instance defines the variable. */
static uintptr_t thread_local_named(const struct domain HIDDEN *domain, const char *name) {
    for (const struct instance HIDDEN *each = domain->instances; each < domain->instances + domain->instance_count;
         each++) {
        struct linkage linkage;
        const Elf64_Sym *symbol = linkage_containing(each->start, &linkage) ? linkage_symbol(&linkage, name) : NULL;
        if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_TLS)
            return each->thread_locals + symbol->st_value;
    }
    return 0;
}

static uintptr_t thread_local_of(const struct linking *linking, uint32_t index) {
    const Elf64_Sym *symbol = &linking->linkage.symbols[index];
    bool is_own = !index || (symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_WEAK &&
                             ELF64_ST_BIND(symbol->st_info) != STB_GNU_UNIQUE);
    return is_own ? linking->instance->thread_locals + symbol->st_value
                  : thread_local_named(linking->domain, linking->linkage.names + symbol->st_name);
}

/* In place of a file's number, __tls_get_addr gets the variable's address: see instance_imports.c. */
static void relocate_thread_local(const struct linking *linking, const Elf64_Rela *relocation, uintptr_t *place) {
    uintptr_t variable = thread_local_of(linking, ELF64_R_SYM(relocation->r_info));
    const uintptr_t *original = (const uintptr_t *)((uintptr_t)place - linking->instance->shift);
    switch (ELF64_R_TYPE(relocation->r_info)) {
    case R_X86_64_DTPMOD64:
        *place = variable ?: *original;
        break;
    case R_X86_64_DTPOFF64:
        *place = variable ? (uintptr_t)relocation->r_addend : *original;
        break;
    case R_X86_64_TLSDESC:
        place[0] = variable ? (uintptr_t)bailey_thread_local_descriptor : original[0];
        place[1] = variable ? variable + relocation->r_addend : original[1];
        break;
    default:
        *place = *original;
        linking->instance->follows_thread |= variable != 0;
    }
}

static bool relocate(const struct linking *linking, const Elf64_Rela *relocation) {
    uintptr_t bias = linking->linkage.module.bias;
    unaligned_word *place = (unaligned_word *)(bias + relocation->r_offset);
    switch (ELF64_R_TYPE(relocation->r_info)) {
    case R_X86_64_NONE:
        return true;
    case R_X86_64_RELATIVE:
        *place = bias + relocation->r_addend;
        return true;
    case R_X86_64_IRELATIVE:
        *place = call_resolver(linking, bias + relocation->r_addend);
        return true;
    case R_X86_64_64:
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
        *place = address_of(linking, ELF64_R_SYM(relocation->r_info)) + relocation->r_addend;
        return true;
    case R_X86_64_DTPMOD64:
    case R_X86_64_DTPOFF64:
    case R_X86_64_TLSDESC:
    case R_X86_64_TPOFF64:
        relocate_thread_local(linking, relocation, (uintptr_t *)(bias + relocation->r_offset));
        return true;
    default:
        return false;
    }
}

/* An even entry is an address, and an odd one has a bit for each of the 63 words that follow. */
static void relocate_packed(const struct module *module) {
    const uint64_t *entries = dynamic_table(module, DT_RELR);
    uintptr_t next = 0;
    for (size_t index = 0; index < dynamic_value(module, DT_RELRSZ) / sizeof *entries; index++) {
        bool is_address = entries[index] % 2 == 0;
        next = is_address ? module->bias + entries[index] : next;
        for (uint64_t bits = is_address ? 1 : entries[index] >> 1; bits; bits &= bits - 1)
            ((uintptr_t *)next)[__builtin_ctzl(bits)] += module->bias;
        next += (is_address ? 1 : 63) * WORD_BYTES;
    }
}

bool link_instance(struct domain HIDDEN *domain, struct instance HIDDEN *instance, void *scope) {
    struct linking linking = {.domain = domain, .instance = instance, .scope = scope};
    if (!linkage_containing(instance->start, &linking.linkage))
        return false;
    const struct module *module = &linking.linkage.module;
    relocate_packed(module);
    const struct relocations tables[] = {plain_relocations(module), plt_relocations(module)};
    for (const struct relocations *table = tables; table < tables + 2; table++)
        for (size_t index = 0; index < table->count; index++)
            if (!relocate(&linking, &table->entries[index]))
                return false;
    domain->instances_thread = 0;
    return true;
}

uintptr_t instance_symbol(const struct domain HIDDEN *domain, void *scope, const char *name) {
    uintptr_t original = (uintptr_t)dlsym(scope, name);
    return !original ? 0 : in_instance(domain, original) ?: thread_local_named(domain, name) ?: look_up(domain, scope, name, NULL);
}

static void follow_thread(const struct linking *linking, uintptr_t thread) {
    const struct module *module = &linking->linkage.module;
    struct relocations table = symbolic_relocations(module);
    for (const Elf64_Rela *each = table.entries; each < table.entries + table.count; each++) {
        uintptr_t variable =
            ELF64_R_TYPE(each->r_info) == R_X86_64_TPOFF64 ? thread_local_of(linking, ELF64_R_SYM(each->r_info)) : 0;
        if (variable)
            write_slot(module, module->bias + each->r_offset, (void *)(variable + each->r_addend - thread));
    }
}

void instances_follow_thread(struct domain HIDDEN *domain) {
    uintptr_t thread = (uintptr_t)__builtin_thread_pointer();
    if (LIKELY(domain->instances_thread == thread))
        return;
    WITH_KEYS(own, keys_of(domain));
    for (struct instance HIDDEN *each = domain->instances; each < domain->instances + domain->instance_count; each++) {
        struct linking linking = {.domain = domain, .instance = each};
        if (each->follows_thread && linkage_containing(each->start, &linking.linkage))
            follow_thread(&linking, thread);
    }
    domain->instances_thread = thread;
}

#endif

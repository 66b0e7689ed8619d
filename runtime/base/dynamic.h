/* What a loaded file defines and imports, read from its ELF tables. Unlike dlsym, this takes no lock, looks in one file
 * only, and leaves dlerror alone. */
#pragma once

#include "base/modules.h"

/* The value of an entry of the dynamic section, or what it points to; 0 if there is none. */
uintptr_t dynamic_value(const struct module *module, Elf64_Sxword tag);
void *dynamic_table(const struct module *module, Elf64_Sxword tag);

/* The name of the exported symbol that covers an address, or NULL. `start` receives where the symbol starts. */
const char *exported_symbol_containing(const struct module *module, uintptr_t address, uintptr_t *start);

/* Whether the module's relocations take an address in the range. Calls through the PLT take none. */
bool module_takes_address(const struct module *module, struct bailey_extent range);

/* The words through which the module's PLT makes its calls. */
struct bailey_extent module_call_slots(const struct module *module);

struct relocations {
    const Elf64_Rela *entries;
    size_t count;
};

struct relocations plt_relocations(const struct module *module);
/* The relocations outside the PLT. */
struct relocations plain_relocations(const struct module *module);
/* The same, without the leading ones that name no symbol. */
struct relocations symbolic_relocations(const struct module *module);

/* A file's tables, for looking names up. */
struct linkage {
    struct module module;
    const Elf64_Sym *symbols;
    const char *names;
    const Elf64_Half *versions;
    const uint32_t *gnu_hash;
};

/* False if no file is there, or the loader has yet to relocate it. */
bool linkage_containing(uintptr_t address, struct linkage *linkage);
/* Whether the file defines the name, under any symbol version. */
bool linkage_defines(const struct linkage *linkage, const char *name);
/* Its definition under the default version, or NULL. */
const Elf64_Sym *linkage_symbol(const struct linkage *linkage, const char *name);
/* The version that the file asks of a symbol that it imports, or NULL. */
const char *needed_version(const struct linkage *linkage, uint32_t symbol);
/* Changes a word that the loader has filled, and may since have made read-only. */
void write_slot(const struct module *module, uintptr_t slot, void *value);
/* libc's own function, whoever else defines the name, or NULL. */
void *libc_definition(const char *name);

/* What a loaded file defines and imports, read from its ELF tables. Unlike dlsym, this takes no lock, looks in one file
 * only, and leaves dlerror alone. */
#pragma once

#include "base/modules.h"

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
/* The relocations outside the PLT, without the leading ones that name no symbol. */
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
/* libc's own function, whoever else defines the name, or NULL. */
void *libc_definition(const char *name);

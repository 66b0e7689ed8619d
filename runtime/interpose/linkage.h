/* What a loaded file defines and imports, read from its ELF tables. Unlike dlsym, this takes no lock, looks in one file
 * only, and leaves dlerror alone. */
#ifndef BAILEY_INTERPOSE_LINKAGE_H
#define BAILEY_INTERPOSE_LINKAGE_H

#include "core/modules.h"

struct relocations {
    const Elf64_Rela *entries;
    size_t count;
};

struct linkage {
    struct module module;
    const Elf64_Sym *symbols;
    const char *names;
    const Elf64_Half *versions;
    const uint32_t *gnu_hash;
    const uint32_t *hash;
    struct relocations of_plt;
    struct relocations of_data; /* without the leading ones that name no symbol */
};

/* False if no file is there, or the loader has yet to relocate it. */
bool linkage_containing(uintptr_t address, struct linkage *linkage);
/* Under any version. */
bool linkage_defines(const struct linkage *linkage, const char *name);
/* libc's own function, whoever else defines the name, or NULL. */
void *libc_definition(const char *name);

#endif

/* Some files find libc's movers before ours: all those of a foreign program that loads a hardened library, and any that
 * is opened with RTLD_DEEPBIND. Their slots, which here means entries of the global offset table and relocated
 * pointers, are pointed at keepers that call libc.
 *
 * A slot may also give its file the function's address, which must equal the one that the other files have. If they
 * have our interposer's address, the slot gets it too. If they have libc's, the slot is left alone unless it is only
 * ever called. */

#include "interpose/movers.h"

#ifdef BAILEY_STATIC

void start_rebinding(void) {}

EXPORT void __bailey_note_opened(void *handle) {
    (void)handle;
}

#else

#include <string.h>
#include <sys/mman.h>

#include "base/dynamic.h"
#include "base/kernel.h"
#include "process/hidden.h"
#include "process/loader.h"

#define FOR_EACH_INTERPOSED_MOVER(X) FOR_EACH_WRAPPED_MOVER(X) X(lsearch)
FOR_EACH_INTERPOSED_MOVER(DECLARE_KEEPERS)
DECLARE_KEEPERS(reallocarray)

struct rebinding {
    const char *name;
    void *for_calls;
    void *for_any_use; /* or NULL */
};

/* The movers, and then dlopen and dlsym. */
RO_AFTER_START static struct rebinding rebindings[MOVER_COUNT + 2];
RO_AFTER_START static size_t rebinding_count;

static const struct rebinding *rebinding_named(const char *name) {
    for (size_t index = 0; index < rebinding_count; index++)
        if (*rebindings[index].name == *name && strcmp(rebindings[index].name, name) == 0)
            return &rebindings[index];
    return NULL;
}

/* The last file in the runtime's namespace. The list cannot change while the loader's lock is held. */
static const struct link_map *last_file(void) {
    struct dl_find_object runtime;
    const struct link_map *file = _dl_find_object((void *)last_file, &runtime) == 0 ? runtime.dlfo_link_map : NULL;
    while (file && file->l_next)
        file = file->l_next;
    return file;
}

/* If no other file defines the name, a slot that is still to be bound can only lead to libc, directly or through us. */
static bool only_libc_defines(const struct rebinding *rebinding) {
    for (const struct link_map *file = last_file(); file; file = file->l_prev) {
        struct linkage linkage;
        if (linkage_containing((uintptr_t)file->l_ld, &linkage) && linkage_defines(&linkage, rebinding->name) &&
            !is_system_address(&linkage.module, (uintptr_t)file->l_ld))
            return false;
    }
    return true;
}

static const struct rebinding *rebinding_of(const struct linkage *linkage, const Elf64_Rela *relocation) {
    return rebinding_named(linkage->names + linkage->symbols[ELF64_R_SYM(relocation->r_info)].st_name);
}

static void rebind_plt(const struct linkage *linkage) {
    struct relocations table = plt_relocations(&linkage->module);
    for (size_t index = 0; index < table.count; index++) {
        const Elf64_Rela *relocation = &table.entries[index];
        if (ELF64_R_TYPE(relocation->r_info) != R_X86_64_JUMP_SLOT)
            continue;
        uintptr_t slot = linkage->module.bias + relocation->r_offset;
        uintptr_t target = load_word(slot);
        /* Until its first call, a lazy slot leads back into its own file. */
        if (!is_in_libc(target) && !module_contains(&linkage->module, target))
            continue;
        const struct rebinding *rebinding = rebinding_of(linkage, relocation);
        if (rebinding && (is_in_libc(target) || only_libc_defines(rebinding)))
            write_slot(&linkage->module, slot, rebinding->for_calls);
    }
}

/* A slot of the global offset table, through which code built with -fno-plt calls. */
struct table_slot {
    uintptr_t address;
    void *replacement;
    bool is_called;
    bool is_read;
};

struct table_slots {
    struct table_slot slots[MOVER_COUNT + 2];
    size_t count;
    uintptr_t lowest, highest;
};

static void note_use(struct table_slots *found, uintptr_t address, bool is_call) {
    for (struct table_slot *slot = found->slots; slot < found->slots + found->count; slot++) {
        slot->is_called |= slot->address == address && is_call;
        slot->is_read |= slot->address == address && !is_call;
    }
}

/* Every four bytes are tried as a displacement, so no use is missed. */
static void find_uses(struct table_slots *found, const uint8_t *code, size_t size) {
    typedef int32_t __attribute__((aligned(1), may_alias)) displacement;
    uintptr_t lowest = found->lowest;
    uintptr_t span = found->highest - lowest;
    for (const uint8_t *at = code + 2; at + sizeof(displacement) <= code + size; at++) {
        uintptr_t address = (uintptr_t)at + sizeof(displacement) + *(const displacement *)at;
        if (UNLIKELY(address - lowest <= span))
            note_use(found, address, at[-2] == 0xff && (at[-1] == 0x15 || at[-1] == 0x25));
    }
}

/* A hardened file's variable has a record of the address by now, and its calls go through __bailey_stand_in. */
static bool is_foreign_and_unchanged(const struct module *module, uintptr_t slot, const struct rebinding *rebinding) {
    return slot % WORD_BYTES == 0 && !module_has_code(module, slot, 1) && !module_is_hardened(module) &&
           load_word(slot) == (uintptr_t)libc_definition(rebinding->name);
}

static void rebind_data(const struct linkage *linkage) {
    const struct module *module = &linkage->module;
    struct table_slots found = {.lowest = UINTPTR_MAX};
    struct relocations table = symbolic_relocations(module);
    for (size_t index = 0; index < table.count; index++) {
        const Elf64_Rela *relocation = &table.entries[index];
        uintptr_t slot = module->bias + relocation->r_offset;
        bool is_in_table = ELF64_R_TYPE(relocation->r_info) == R_X86_64_GLOB_DAT;
        if ((!is_in_table && ELF64_R_TYPE(relocation->r_info) != R_X86_64_64) || !is_in_libc(load_word(slot)))
            continue;
        const struct rebinding *rebinding = rebinding_of(linkage, relocation);
        if (rebinding && rebinding->for_any_use && (is_in_table || is_foreign_and_unchanged(module, slot, rebinding)))
            write_slot(module, slot, rebinding->for_any_use);
        if (!rebinding || rebinding->for_any_use || !is_in_table || found.count == rebinding_count)
            continue;
        found.slots[found.count++] = (struct table_slot){.address = slot, .replacement = rebinding->for_calls};
        found.lowest = smaller(found.lowest, slot);
        found.highest = slot > found.highest ? slot : found.highest;
    }
    for (const Elf64_Phdr *header = module->headers; found.count && header < module->headers + module->header_count;
         header++) {
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_X))
            continue;
        if (!(header->p_flags & PF_R))
            return;
        find_uses(&found, (const uint8_t *)(module->bias + header->p_vaddr), header->p_filesz);
    }
    for (const struct table_slot *slot = found.slots; slot < found.slots + found.count; slot++)
        if (slot->is_called && !slot->is_read)
            write_slot(module, slot->address, slot->replacement);
}

/* Runs once, under the loader's lock. New files are at the end of its list. */
static int rebind_added_files(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size;
    (void)unused;
    static unsigned long long files_seen;
    bool saw_all = true;
    unsigned long long left = info->dlpi_adds - files_seen;
    for (const struct link_map *file = last_file(); file && left; file = file->l_prev, left--) {
        struct linkage linkage;
        if (!linkage_containing((uintptr_t)file->l_ld, &linkage)) {
            /* Another thread is still loading it. */
            saw_all = false;
        } else if (!is_system_address(&linkage.module, (uintptr_t)file->l_ld)) {
            rebind_plt(&linkage);
            rebind_data(&linkage);
        }
    }
    if (saw_all)
        files_seen = info->dlpi_adds;
    return 1;
}

static void rebind_new_files(void) {
    hidden_enter();
    ask_loader(rebind_added_files, NULL);
}

EXPORT void __bailey_note_opened(void *handle) {
    if (handle && rebinding_count)
        rebind_new_files();
}

/* Foreign code opens files too. dlopen and dlsym look at their caller's address, so nothing of ours can run after them.
 * A file is rebound instead when the thread that opened it next calls either, as it must to find a function there. */
static _Thread_local bool has_opened __attribute__((tls_model("initial-exec")));
RO_AFTER_START static void *(*libc_dlopen)(const char *, int);
RO_AFTER_START static void *(*libc_dlsym)(void *, const char *);

static void *before_dlopen(const char *path, int flags) {
    if (has_opened)
        rebind_new_files();
    has_opened = true;
    __attribute__((musttail)) return libc_dlopen(path, flags);
}

static void *before_dlsym(void *handle, const char *name) {
    if (has_opened) {
        has_opened = false;
        rebind_new_files();
    }
    __attribute__((musttail)) return libc_dlsym(handle, name);
}

static void add(const char *name, void *for_calls, void *for_any_use) {
    rebindings[rebinding_count++] = (struct rebinding){name, for_calls, for_any_use};
}

static void add_mover(enum mover mover, void *for_libc, void *interposer) {
    bool is_everyones = movers[mover].behind_first == interposer && movers[mover].next == movers[mover].libc;
    add(mover_name(mover), for_libc, is_everyones ? interposer : NULL);
}

#define ADD_INTERPOSED(name) add_mover(MOVER_##name, keeping_libc_##name, keeping_next_##name);

void start_rebinding(void) {
    FOR_EACH_INTERPOSED_MOVER(ADD_INTERPOSED)
    /* libc's reallocarray calls the first realloc. */
    if (MOVER(realloc).behind_first != keeping_next_realloc)
        add("reallocarray", keeping_libc_reallocarray, NULL);
    libc_dlopen = libc_definition("dlopen");
    libc_dlsym = libc_definition("dlsym");
    add("dlopen", before_dlopen, NULL);
    add("dlsym", before_dlsym, NULL);
    rebind_new_files();
}

#endif

#include "base/modules.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/fatal.h"

struct module main_module(void) {
    struct module module = {_r_debug.r_map ? _r_debug.r_map->l_addr : 0, "", (const Elf64_Phdr *)getauxval(AT_PHDR),
                            getauxval(AT_PHNUM)};
    const Elf64_Phdr *own = module_header(&module, PT_PHDR);
    if (own)
        module.bias = (uintptr_t)module.headers - own->p_vaddr;
    return module;
}

bool module_containing(uintptr_t address, struct module *module) {
    /* The main program is tried first, since _dl_find_object gives its segments one by one, with no ELF header. */
    RO_AFTER_START static struct module program;
    if (!__atomic_load_n(&program.headers, __ATOMIC_ACQUIRE)) {
        struct module found = main_module();
        program.bias = found.bias;
        program.path = found.path;
        program.header_count = found.header_count;
        __atomic_store_n(&program.headers, found.headers, __ATOMIC_RELEASE);
    }
    if (module_contains(&program, address)) {
        *module = program;
        return true;
    }
    struct dl_find_object object;
    uintptr_t shift = shift_of_instance(address);
    if (_dl_find_object((void *)(address - shift), &object) != 0)
        return false;
    const Elf64_Ehdr *file = object.dlfo_map_start;
    if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    *module = (struct module){object.dlfo_link_map->l_addr + shift, object.dlfo_link_map->l_name,
                              (const Elf64_Phdr *)((const char *)file + shift + file->e_phoff), file->e_phnum};
    return module_contains(module, address);
}

const Elf64_Phdr *module_header(const struct module *module, uint32_t type) {
    for (size_t index = 0; index < module->header_count; index++)
        if (module->headers[index].p_type == type)
            return &module->headers[index];
    return NULL;
}

static const Elf64_Phdr *segment_holding(const struct module *module, uint32_t type, uintptr_t address, size_t size) {
    for (size_t index = 0; index < module->header_count; index++) {
        const Elf64_Phdr *header = &module->headers[index];
        uintptr_t offset = address - module->bias - header->p_vaddr;
        if (header->p_type == type && offset < header->p_memsz && size <= header->p_memsz - offset)
            return header;
    }
    return NULL;
}

const Elf64_Phdr *module_segment(const struct module *module, uintptr_t address) {
    return segment_holding(module, PT_LOAD, address, 1);
}

struct bailey_extent module_relocated_constants(const struct module *module) {
    const Elf64_Phdr *header = module_header(module, PT_GNU_RELRO);
    uintptr_t start = header ? align_down(module->bias + header->p_vaddr, PAGE_BYTES) : 0;
    uintptr_t end = header ? align_down(module->bias + header->p_vaddr + header->p_memsz, PAGE_BYTES) : 0;
    return (struct bailey_extent){(const char *)start, end - start};
}

bool module_contains(const struct module *module, uintptr_t address) {
    return module_segment(module, address) != NULL;
}

bool module_has_code(const struct module *module, uintptr_t address, size_t size) {
    const Elf64_Phdr *segment = segment_holding(module, PT_LOAD, address, size);
    return segment && (segment->p_flags & PF_X);
}

bool module_has_read_only(const struct module *module, uintptr_t address, size_t size) {
    const Elf64_Phdr *segment = segment_holding(module, PT_LOAD, address, size);
    return segment && (!(segment->p_flags & PF_W) || segment_holding(module, PT_GNU_RELRO, address, size));
}

bool module_is_main(const struct module *module) {
    return (uintptr_t)module->headers == getauxval(AT_PHDR);
}

bool is_system_address(const struct module *module, uintptr_t address) {
#ifdef BAILEY_STATIC
    /* libc is linked last, and in the order that its parts are needed: first the start-up code. */
    extern const char __libc_start_main[];
    if (module_is_main(module))
        return module_has_code(module, address, 1) && address >= (uintptr_t)__libc_start_main;
#else
    (void)address;
    if (module_contains(module, (uintptr_t)is_system_address))
        return true;
#endif
    return module_contains(module, (uintptr_t)gnu_get_libc_version()) || module_contains(module, _r_debug.r_brk);
}

typedef bool note_test(const Elf64_Nhdr *note, const void *description, void *context);

static inline __attribute__((always_inline)) bool any_bailey_note(const struct module *module, note_test *test,
                                                                  void *context) {
    for (size_t index = 0; index < module->header_count; index++) {
        const Elf64_Phdr *header = &module->headers[index];
        if (header->p_type != PT_NOTE)
            continue;
        size_t alignment = header->p_align == 8 ? 8 : 4;
        uintptr_t next = module->bias + header->p_vaddr;
        for (uintptr_t end = next + header->p_memsz; next + sizeof(Elf64_Nhdr) <= end;) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)next;
            const char *name = (const char *)(note + 1);
            next = align_up(align_up(next + sizeof *note + note->n_namesz, alignment) + note->n_descsz, alignment);
            if (next <= end && note->n_namesz == sizeof BAILEY_NOTE_NAME &&
                __builtin_memcmp(name, BAILEY_NOTE_NAME, sizeof BAILEY_NOTE_NAME) == 0 &&
                test(note, name + align_up(note->n_namesz, 4), context))
                return true;
        }
    }
    return false;
}

static bool visit_unit(const Elf64_Nhdr *note, const void *description, void *context) {
    const struct bailey_unit_note *unit = description;
    const struct unit_search *search = context;
    if (note->n_type != BAILEY_NOTE_UNIT && note->n_type != BAILEY_NOTE_PART)
        return false;
    if (unit->abi_version != BAILEY_ABI_VERSION)
        fatal_mix_of_releases();
    return search->test((const struct bailey_unit *)((const char *)note + unit->unit), search->context);
}

bool any_unit(const struct module *module, unit_test *test, const void *context) {
    return any_bailey_note(module, visit_unit, &(struct unit_search){test, context});
}

static bool narrow_accesses(const Elf64_Nhdr *note, const void *description, void *context) {
    unsigned *accesses = context;
    if (note->n_type == BAILEY_NOTE_GUARD && note->n_descsz >= sizeof(uint32_t))
        *accesses &= *(const uint32_t *)description;
    return false;
}

unsigned module_guarded_accesses(const struct module *module) {
    unsigned accesses = ~0U;
    any_bailey_note(module, narrow_accesses, &accesses);
    return accesses == ~0U ? 0 : accesses;
}

static bool always(const struct bailey_unit *unit, const void *context) {
    (void)unit;
    (void)context;
    return true;
}

bool module_is_hardened(const struct module *module) {
    return any_unit(module, always, NULL);
}

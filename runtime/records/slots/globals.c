/* Records for slots that an initialiser fills, with no store to observe. */
#include "records/slots/globals.h"

#include <gnu/libc-version.h>

#include "base/modules.h"
#include "process/hooks.h"
#include "process/ignore.h"
#include "process/loader.h"
#include "records/layout.h"
#include "records/slots/adoption.h"
#include "records/slots/entries.h"
#include "records/slots/failures.h"
#include "records/table.h"
#include "records/tags.h"

static bool register_unit(const struct bailey_unit *unit, const void *context) {
    (void)context;
    for (uint32_t index = 0; index < unit->initial_slot_count; index++) {
        const struct bailey_initial_slots *run = &unit_initial_slots(unit)[index];
        for (size_t element = 0; element < run->count; element++)
            record_define_initial((uintptr_t)run->first + (element * run->stride));
    }
    return false;
}

static void register_module(const struct module *module) {
    tag_set((uintptr_t)module->headers, TAG_REGISTERED);
    any_unit(module, register_unit, NULL);
    adopt_functions_of(module);
    /* libc's functions need adopting too. Other foreign functions pass their checks with no record. */
    struct module libc;
    if (module_containing((uintptr_t)gnu_get_libc_version(), &libc))
        adopt_functions_of(&libc);
}

bool register_globals_early(uintptr_t slot) {
    struct module module;
    if (!module_containing(slot, &module) || has_tag((uintptr_t)module.headers, TAG_REGISTERED) ||
        !module_is_hardened(&module))
        return false;
    register_module(&module);
    return true;
}

bool holds_initial_value(uintptr_t address) {
    struct module module;
    return module_containing(address, &module) &&
           (module_has_read_only(&module, address, 1) ||
            (!has_tag((uintptr_t)module.headers, TAG_REGISTERED) && module_is_hardened(&module)));
}

/* Each hardened file calls these two once, with an address inside itself. */
EXPORT void __bailey_module_loaded(uintptr_t address) {
    hidden_enter();
    start_runtime();
    ignore_forget_answers();
    forget_failures();
    struct module module;
    if (module_containing(address, &module))
        register_module(&module);
}

/* The records stay: at exit, other threads and later destructors still call through them. */
EXPORT void __bailey_module_unloading(uintptr_t address) {
    hidden_enter();
    struct module module;
    if (module_containing(address, &module) && !module_is_main(&module))
        clear_code_caches();
}

struct image_search {
    uintptr_t address;
    struct thread_image *image;
};

static int holds_address(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    const struct image_search *search = data;
    struct module module = {info->dlpi_addr, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum};
    const Elf64_Phdr *header = module_header(&module, PT_TLS);
    uintptr_t block = (uintptr_t)info->dlpi_tls_data;
    if (!header || !block || search->address - block >= header->p_memsz)
        return 0;
    *search->image = (struct thread_image){block, module.bias + header->p_vaddr, header->p_filesz};
    return 1;
}

bool find_thread_image(uintptr_t address, struct thread_image *image) {
    return ask_loader(holds_address, &(struct image_search){address, image});
}

static void define_thread_local(uintptr_t address, const struct bailey_layout *layout) {
    struct thread_image image;
    /* Emulated thread-local variables are on the heap, where they have only just been initialised. */
    if (!find_thread_image(address, &image))
        image = (struct thread_image){address, address, layout->size};
    FOR_EACH_WORD(layout, run, offset) {
        uintptr_t slot = address + offset;
        if (slot - image.block + WORD_BYTES > image.size)
            continue;
        /* Taken from the image, since an overflow may have reached the slot before its first use. */
        uintptr_t initial = load_word(image.contents + (slot - image.block));
        if (load_word(slot) == initial || !record_get(slot))
            record_define(slot, initial);
    }
}

/* Called when a thread first names a thread-local variable that holds slots. */
EXPORT_COLD void __bailey_register_thread_local(uintptr_t address, const struct bailey_layout *layout) {
    call_outside_domain(define_thread_local, address, layout);
}

EXPORT_COLD void __bailey_note_registered(bool *flag) {
    HIDDEN_WRITING;
    *flag = true;
}

/* The loaded ELF files, as they are in memory. */
#pragma once

#include <link.h>

#include "base/base.h"

struct module {
    uintptr_t bias;
    const char *path; /* empty for the program itself */
    const Elf64_Phdr *headers;
    size_t header_count;
};

/* Takes no lock, so it is safe in signal handlers and after fork. */
bool module_containing(uintptr_t address, struct module *module);
struct module main_module(void);
/* How far a domain's instance of a library lies from the original; 0 for any other address. domain/ defines it. */
uintptr_t shift_of_instance(uintptr_t address);

const Elf64_Phdr *module_header(const struct module *module, uint32_t type);
const Elf64_Phdr *module_segment(const struct module *module, uintptr_t address);
/* The pages that the loader makes read-only once it has relocated them. */
struct bailey_extent module_relocated_constants(const struct module *module);
bool module_contains(const struct module *module, uintptr_t address);
/* Whether the whole range lies in one executable segment. */
bool module_has_code(const struct module *module, uintptr_t address, size_t size);
bool module_has_read_only(const struct module *module, uintptr_t address, size_t size);

bool module_is_main(const struct module *module);
bool module_is_hardened(const struct module *module);
/* The BAILEY_GUARD_ bits that all of the module's guarded units have; 0 if it has none. */
unsigned module_guarded_accesses(const struct module *module);
/* Whether an address belongs to libc, the loader or this runtime. */
bool is_system_address(const struct module *module, uintptr_t address);

typedef bool unit_test(const struct bailey_unit *unit, const void *context);
struct unit_search {
    unit_test *test;
    const void *context;
};
bool any_unit(const struct module *module, unit_test *test, const void *context);

static inline const struct bailey_initial_slots *unit_initial_slots(const struct bailey_unit *unit) {
    return (const struct bailey_initial_slots *)(unit + 1);
}

static inline const struct bailey_extent *unit_variables(const struct bailey_unit *unit) {
    return (const struct bailey_extent *)(unit_initial_slots(unit) + unit->initial_slot_count);
}

static inline const struct bailey_extent *unit_vtables(const struct bailey_unit *unit) {
    return unit_variables(unit) + unit->variable_count;
}

static inline const uintptr_t *unit_entries(const struct bailey_unit *unit) {
    return (const uintptr_t *)(unit_vtables(unit) + unit->vtable_count);
}

static inline const uintptr_t *unit_data_functions(const struct bailey_unit *unit) {
    return unit_entries(unit) + unit->entry_count;
}

static inline const char *unit_facts(const struct bailey_unit *unit) {
    return (const char *)(unit_data_functions(unit) + unit->data_function_count);
}

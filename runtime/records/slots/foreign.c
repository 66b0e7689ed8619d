#include "records/slots/foreign.h"

#include "base/dynamic.h"
#include "process/loader.h"
#include "records/shared_memory.h"

struct extent_search {
    uintptr_t address;
    bool vtables;
    struct bailey_extent *found;
};

static bool unit_covers(const struct bailey_unit *unit, const void *context) {
    const struct extent_search *search = context;
    const struct bailey_extent *extents = search->vtables ? unit_vtables(unit) : unit_variables(unit);
    uint32_t count = search->vtables ? unit->vtable_count : unit->variable_count;
    for (uint32_t index = 0; index < count; index++) {
        if (extent_contains(extents[index], search->address)) {
            *search->found = extents[index];
            return true;
        }
    }
    return false;
}

/* Every module is asked, because a copy relocation moves a library's variable into the program. */
bool hardened_variable_containing(uintptr_t address, struct bailey_extent *variable) {
    struct extent_search search = {address, false, variable};
    return any_loaded_unit(unit_covers, &search);
}

bool hardened_vtable_containing(uintptr_t address, struct bailey_extent *vtable) {
    struct extent_search search = {address, true, vtable};
    return any_loaded_unit(unit_covers, &search);
}

static bool is_foreign_and_takes(const struct module *module, const void *range) {
    return !module_is_hardened(module) && !is_system_address(module, (uintptr_t)module->headers) &&
           module_takes_address(module, *(const struct bailey_extent *)range);
}

bool foreign_module_takes(struct bailey_extent range) {
    return any_module(is_foreign_and_takes, &range);
}

bool host_is_foreign(void) {
    struct module program = main_module();
    return !module_is_hardened(&program);
}

bool slot_is_open_to_foreign_writes(uintptr_t slot) {
    struct module module;
    if (!module_containing(slot, &module))
        return is_shared_memory(slot);
    struct bailey_extent variable;
    if (!module_is_hardened(&module) || !hardened_variable_containing(slot, &variable))
        return true;
    return foreign_module_takes(variable);
}
